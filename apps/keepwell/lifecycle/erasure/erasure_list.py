"""Keeps the list of erasures outside the database, so that restoring the database cannot undo one.

Each record is a signed file in the file storage, and is never changed.
"""

import io
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from django.core.files.storage import FileSystemStorage

from keepwell.core import storage
from keepwell.core.errors import Invalid, Unavailable
from keepwell.lifecycle.erasure import receipts
from keepwell.lifecycle.erasure.receipts import Order, Receipt

FOLDER = "erasures"


@dataclass
class Listing:
    orders: list[Order] = field(default_factory=list)
    """The erasures, oldest first. One that has finished is there as its receipt."""
    unreadable: list[str] = field(default_factory=list)
    """A sentence for each file that was cut off, altered, or signed under another secret key."""


def append(order: Order) -> None:
    write(f"{FOLDER}/{order.subject}/{order.id}.{uuid4().hex[:8]}.json", order.model_dump_json().encode())


def write(path: str, content: bytes) -> None:
    """Stores a file, which is on disk when this returns."""
    storage.save(path, io.BytesIO(content))
    if isinstance(folder := storage.current(), FileSystemStorage):
        try:
            _sync(Path(folder.path(path)))
        except OSError as error:
            raise Unavailable(f"The list of erasures could not be written ({error.strerror}).") from error


def read(*subjects: receipts.Subject, skip: Callable[[str], bool] = lambda _id: False) -> Listing:
    """Returns the latest record of each erasure of these subjects, unless `skip` is true of its id."""
    listing = Listing()
    latest = dict[str, Order]()
    key = receipts.public_key()
    for id_, path in _files(subjects):
        if skip(id_):
            continue
        with storage.opened(path) as file:
            try:
                order = receipts.verified(file.read(), key)
            except Invalid as error:
                listing.unreadable.append(f"{path}: {error.detail}")
                continue
        latest[id_] = max(latest.get(id_, order), order, key=_progress)
    listing.orders = sorted(latest.values(), key=lambda order: order.requested_at)
    return listing


def _files(subjects: tuple[receipts.Subject, ...]) -> Iterator[tuple[str, str]]:
    """Yields the erasure's id and the path of each record."""
    for subject in subjects:
        for path in storage.walk(f"{FOLDER}/{subject}"):
            yield path.rpartition("/")[2].partition(".")[0], path


def _progress(order: Order) -> tuple[object, ...]:
    """Sorts an erasure's order before its receipts, and those by time."""
    return (True, order.erased_at) if isinstance(order, Receipt) else (False,)


def _sync(file: Path) -> None:
    """Flushes the file to disk, and its folders too, since any of them may be new."""
    for path in (file, *file.parents[:4]):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
