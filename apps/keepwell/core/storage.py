"""The storage for files: a folder or a bucket. No part of a path comes from a caller."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO
from uuid import UUID

from django.core.files import File
from django.core.files.storage import InMemoryStorage, Storage, storages

from keepwell.core.errors import Unavailable

logger = logging.getLogger(__name__)

_override: ContextVar[Storage | None] = ContextVar("storage_override", default=None)


def current() -> Storage:
    return _override.get() or storages["documents"]


@contextmanager
def scratch() -> Iterator[None]:
    """For work that will be rolled back: in the block, this thread has an empty storage in memory, and no other."""
    token = _override.set(InMemoryStorage())
    try:
        yield
    finally:
        _override.reset(token)


def folder_of(workspace_id: UUID, realm_id: UUID) -> str:
    """Every file of a realm is in or below this folder, which is how deleting a project finds them."""
    return f"{workspace_id}/{realm_id}"


def save(path: str, file: IO[bytes]) -> None:
    """`path` must be new."""
    with _storage() as storage:
        storage.save(path, File(file))


def opened(path: str) -> IO[bytes]:
    with _storage() as storage:
        return storage.open(path)


def opened_if_present(path: str) -> IO[bytes] | None:
    with _storage() as storage:
        try:
            return storage.open(path)
        except FileNotFoundError:
            return None


def remove(path: str) -> None:
    """It is no error if the file is gone already."""
    with _storage() as storage:
        storage.delete(path)


def walk(folder: str = "") -> Iterator[str]:
    """The paths of all files in or below a folder."""
    with _storage() as storage:
        try:
            folders, names = storage.listdir(folder)
        except FileNotFoundError:
            return
    prefix = folder and f"{folder}/"
    yield from (prefix + name for name in names)
    for name in folders:
        yield from walk(prefix + name)


@contextmanager
def _storage() -> Iterator[Storage]:
    try:
        yield current()
    except Exception as error:  # each backend has errors of its own
        logger.exception("The storage for files failed")
        raise Unavailable("The storage for files failed; the server's log has the error.") from error
