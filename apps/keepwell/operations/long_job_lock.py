"""Lets one long job at a time run in each worker, so that its other thread stays free for short ones."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from keepwell.operations.runner import Job, Postponed

_lock = threading.Lock()


@contextmanager
def long_job(job: Job, *, grace: float) -> Iterator[Callable[[], None]]:
    """Yields a checkpoint function, which the job calls between its steps.

    The first checkpoint after `grace` seconds takes the worker's lock, or postpones the job if another job holds it.
    """
    deadline = time.monotonic() + grace
    held = False

    def checkpoint() -> None:
        nonlocal held
        job.checkpoint()
        if not held and time.monotonic() >= deadline:
            held = _lock.acquire(blocking=False)
            if not held:
                raise Postponed

    try:
        checkpoint()
        yield checkpoint
    finally:
        if held:
            _lock.release()
