"""Keeps exports, snapshots and uploaded archives in the storage, in step with their rows."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from keepwell.core import storage
from keepwell.core.database import lock
from keepwell.lifecycle.transfer.archive import Reader
from keepwell.lifecycle.transfer.models import StoredFile
from keepwell.operations.models import OPEN, Operation
from keepwell.workspaces.projects.models import Project


def take_turn(workspace_id: UUID) -> None:
    """Whatever stores a file or loads records holds this, so erasure knows that nothing is half written."""
    lock(f"transfer {workspace_id}")


def keep(workspace_id: UUID, row: StoredFile, file: IO[bytes]) -> None:
    """Call in a transaction. Saves the row too, and the file that it had goes once that commits."""
    take_turn(workspace_id)
    file.seek(0)
    row.sha256 = hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()
    row.size = file.seek(0, io.SEEK_END)
    former = row.path
    row.path = f"{_folder(workspace_id, row.realm_id)}/{uuid4()}"
    file.seek(0)
    storage.save(row.path, file)
    row.save()
    _remove_later([former])


@contextmanager
def opened(row: StoredFile) -> Iterator[Reader]:
    with storage.opened(row.path) as file:
        yield Reader(file)


@transaction.atomic
def drop(workspace_id: UUID, rows: QuerySet[StoredFile]) -> int:
    take_turn(workspace_id)
    paths = list(rows.values_list("path", flat=True))
    rows.delete()
    _remove_later(paths)
    return len(paths)


@transaction.atomic
def remove_strays(workspace_id: UUID, project_id: UUID) -> int:
    """Files that no row owns, as a crash between the storage and the database leaves them."""
    take_turn(workspace_id)
    owned = set(StoredFile.objects.filter(realm_id=project_id).values_list("path", flat=True))
    strays = [path for path in storage.walk(_folder(workspace_id, project_id)) if path not in owned]
    for path in strays:
        storage.remove(path)
    return len(strays)


def tidy(workspace_id: UUID) -> None:
    running = Operation.objects.filter(status__in=OPEN).values("id")
    drop(workspace_id, StoredFile.objects.filter(expires_at__lte=timezone.now()).exclude(id__in=running))
    for project_id in Project.objects.filter(workspace_id=workspace_id).values_list("id", flat=True):
        remove_strays(workspace_id, project_id)


def _folder(workspace_id: UUID, project_id: UUID) -> str:
    return f"{storage.folder_of(workspace_id, project_id)}/transfer"


def _remove_later(paths: list[str]) -> None:
    def remove() -> None:
        for path in filter(None, paths):
            storage.remove(path)

    # If the storage fails now, they are strays.
    transaction.on_commit(remove, robust=True)
