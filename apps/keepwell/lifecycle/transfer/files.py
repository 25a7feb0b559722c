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


def lock_transfers(workspace_id: UUID) -> None:
    """Takes the lock that is held to store a file or load records, so that erasure finds nothing half written."""
    lock(f"transfer {workspace_id}")


def save(workspace_id: UUID, row: StoredFile, file: IO[bytes]) -> None:
    """Stores the file and saves its row. Call it in a transaction; the row's former file goes once that commits."""
    lock_transfers(workspace_id)
    file.seek(0)
    row.sha256 = hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()
    row.size = file.seek(0, io.SEEK_END)
    former = row.path
    row.path = f"{_folder(workspace_id, row.realm_id)}/{uuid4()}"
    file.seek(0)
    storage.save(row.path, file)
    row.save()
    _remove_on_commit([former])


@contextmanager
def opened(row: StoredFile) -> Iterator[Reader]:
    with storage.opened(row.path) as file:
        yield Reader(file)


@transaction.atomic
def delete(workspace_id: UUID, rows: QuerySet[StoredFile]) -> int:
    """Deletes the rows, and their files once that commits. Returns how many there were."""
    lock_transfers(workspace_id)
    paths = list(rows.values_list("path", flat=True))
    rows.delete()
    _remove_on_commit(paths)
    return len(paths)


@transaction.atomic
def remove_orphans(workspace_id: UUID, project_id: UUID) -> int:
    """Removes the files that no row owns, which a crash between the storage and the database leaves."""
    lock_transfers(workspace_id)
    owned = set(StoredFile.objects.filter(realm_id=project_id).values_list("path", flat=True))
    orphans = [path for path in storage.walk(_folder(workspace_id, project_id)) if path not in owned]
    for path in orphans:
        storage.remove(path)
    return len(orphans)


def remove_expired(workspace_id: UUID) -> None:
    running = Operation.objects.filter(status__in=OPEN).values("id")
    delete(workspace_id, StoredFile.objects.filter(expires_at__lte=timezone.now()).exclude(id__in=running))
    for project_id in Project.objects.filter(workspace_id=workspace_id).values_list("id", flat=True):
        remove_orphans(workspace_id, project_id)


def _folder(workspace_id: UUID, project_id: UUID) -> str:
    return f"{storage.folder_of(workspace_id, project_id)}/transfer"


def _remove_on_commit(paths: list[str]) -> None:
    def remove() -> None:
        for path in filter(None, paths):
            storage.remove(path)

    # If the storage fails now, `remove_orphans` removes them later.
    transaction.on_commit(remove, robust=True)
