"""Lets one long job at a time run in each worker, so that its other thread stays free for short ones."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from keepwell.operations.runner import Job, Postponed

_lane = threading.Lock()


@contextmanager
def long_job(job: Job, *, grace: float) -> Iterator[Callable[[], None]]:
    """Gives a checkpoint. After `grace` seconds that takes the lane, or postpones the job if another has it."""
    deadline = time.monotonic() + grace
    held = False

    def checkpoint() -> None:
        nonlocal held
        job.checkpoint()
        if not held and time.monotonic() >= deadline:
            held = _lane.acquire(blocking=False)
            if not held:
                raise Postponed

    try:
        checkpoint()
        yield checkpoint
    finally:
        if held:
            _lane.release()
