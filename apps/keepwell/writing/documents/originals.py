"""Keeps each version's file, untouched, in the storage called `documents`."""

import io
import logging
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.core.files.storage import storages

from keepwell.core import storage
from keepwell.core.errors import Unavailable
from keepwell.writing.documents.models import Version

logger = logging.getLogger(__name__)


def path_of(workspace_id: UUID, version: Version) -> str:
    return f"{storage.folder_of(workspace_id, version.realm_id)}/{version.version_id}"


def save(path: str, data: bytes) -> None:
    storage.save(path, io.BytesIO(data))


def read(path: str) -> bytes:
    with storage.opened(path) as file:
        return file.read()


def remove(paths: Iterable[str]) -> None:
    for path in paths:
        try:
            storage.remove(path)
        except Unavailable:
            logger.warning("Could not remove the file %s; the scheduler will", path)


def orphans(workspace_id: UUID, *, before: datetime) -> list[str]:
    """Returns the files that no version owns, which a crash between storage and the database leaves behind."""
    owned = {path_of(workspace_id, version) for version in Version.objects.only("realm_id").iterator()}
    # Files in folders below a realm's folder belong to other apps.
    unowned = (path for path in storage.walk(str(workspace_id)) if path.count("/") == 2 and path not in owned)
    return [path for path in unowned if storages["documents"].get_modified_time(path) < before]
