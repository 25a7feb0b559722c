"""Locks in the data folder. The kernel drops one when its holder dies, so none is ever stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from keepwell.core.errors import Unavailable
from keepwell_platform import folders


@contextmanager
def lock(name: str, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Yields whether the lock was taken, which it always is after waiting."""
    folder = folders.make_data_dir()
    try:
        descriptor = os.open(folder / f"{name}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise Unavailable(
            f"The data folder {folder} cannot be written ({error.strerror}); set KEEPWELL_DATA_DIR to another."
        ) from error
    try:
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        yield _acquire(descriptor, mode if wait else mode | fcntl.LOCK_NB)
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, flags: int) -> bool:
    try:
        fcntl.flock(descriptor, flags)
    except BlockingIOError:
        return False
    return True
