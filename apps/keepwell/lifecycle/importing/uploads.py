"""Keeps an import's file for no longer than it is needed, since it holds secrets as they were sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core import storage
from keepwell.core.database import lock
from keepwell.lifecycle.importing.models import Import
from keepwell.operations.models import OPEN


def folder_of(workspace_id: UUID, project_id: UUID) -> str:
    return f"{storage.folder_of(workspace_id, project_id)}/imports"


def path_of(workspace_id: UUID, project_id: UUID, import_id: UUID) -> str:
    return f"{folder_of(workspace_id, project_id)}/{import_id}"


@contextmanager
def locked(import_id: UUID) -> Iterator[None]:
    """Opens a transaction with the import's lock, which the request, the job, an erasure and the scheduler all take."""
    with transaction.atomic():
        lock(f"import:{import_id}")
        yield


def discard(import_id: UUID, path: str) -> None:
    with locked(import_id):
        storage.remove(path)
        Import.objects.filter(pk=import_id).update(options=None)


def stopped() -> QuerySet[Import]:
    """Returns the imports that were cancelled, or failed, before their file had been read."""
    return Import.objects.exclude(options=None).exclude(operation__status__in=OPEN)


def discard_unneeded(workspace_id: UUID, project_id: UUID) -> int:
    """Removes the files that no import will read, those that a crash left included. Returns how many there were."""
    count = 0
    for path in list(storage.walk(folder_of(workspace_id, project_id))):
        import_id = UUID(path.rpartition("/")[2])
        with locked(import_id):
            if not Import.objects.filter(pk=import_id, staged=False, operation__status__in=OPEN).exists():
                discard(import_id, path)
                count += 1
    # A restored backup may hold an import without its file.
    stopped().filter(operation__realm_id=project_id).update(options=None)
    return count
