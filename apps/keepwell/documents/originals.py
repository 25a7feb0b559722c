"""Keeps each version's file, untouched, in the storage called `documents`."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.storage import Storage, storages

from keepwell.core.errors import Unavailable
from keepwell.documents.models import Version

logger = logging.getLogger(__name__)


def path_of(workspace_id: UUID, version: Version) -> str:
    """No part of it comes from the caller."""
    return f"{workspace_id}/{version.realm_id}/{version.version_id}"


def save(path: str, data: bytes) -> None:
    with _storage() as storage:
        storage.save(path, ContentFile(data))


def read(path: str) -> bytes:
    with _storage() as storage, storage.open(path) as file:
        return bytes(file.read())


def remove(paths: Iterable[str]) -> None:
    for path in paths:
        try:
            storages["documents"].delete(path)
        except Exception:
            logger.exception("Could not remove the file %s; the scheduler will", path)


def strays(workspace_id: UUID, *, before: datetime) -> list[str]:
    """Files that no version owns, as a crash between the storage and the database leaves them."""
    storage, found = storages["documents"], []
    try:
        realms, _ = storage.listdir(str(workspace_id))
    except FileNotFoundError:
        return []
    owned = {path_of(workspace_id, version) for version in Version.objects.only("realm_id").iterator()}
    for realm in realms:
        paths = (f"{workspace_id}/{realm}/{name}" for name in storage.listdir(f"{workspace_id}/{realm}")[1])
        found += [path for path in paths if path not in owned and storage.get_modified_time(path) < before]
    return found


@contextmanager
def _storage() -> Iterator[Storage]:
    try:
        yield storages["documents"]
    except Exception as error:  # each backend has errors of its own
        logger.exception("The storage for documents failed")
        raise Unavailable("The storage for documents failed; the server's log has the error.") from error
