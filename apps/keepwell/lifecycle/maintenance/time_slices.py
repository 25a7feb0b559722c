"""Runs a long job in time slices. It saves its progress as it goes, and other long jobs run between its slices."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from django.db import OperationalError, connection
from psycopg.errors import LockNotAvailable

from keepwell.operations.long_job_lock import long_job
from keepwell.operations.runner import Job, Postponed
from keepwell.store.passages.space import lock_out_writers

SLICE_SECONDS = 30
# New writers queue behind a waiting lock, so it asks briefly at first.
_LOCK_WAITS_MS = (100, 200, 400, 800, 1600, 3200)

T = TypeVar("T")


class Stage(NamedTuple):
    name: str
    total: Callable[[], int]
    steps: Callable[[Any], Iterator[tuple[Any, int]]]
    """Resumes after a position, or starts at None. Each step yields its position, as JSON, and how much it did."""


class SlicedJob:
    """A job that is postponed whenever its time slice is over, and then resumes from its saved progress."""

    def __init__(self, job: Job, checkpoint: Callable[[], None]) -> None:
        self.job = job
        self.checkpoint = checkpoint
        self.progress: dict[str, Any] = dict(job.progress or {})
        self.counts = Counter[str](self.progress.get("counts", {}))
        self._deadline = time.monotonic() + SLICE_SECONDS

    def save_progress(self, **progress: object) -> None:
        """Saves the job's progress, and postpones the job if its time slice is over."""
        self.progress |= {**progress, "counts": dict(self.counts)}
        self.job.claim.update(progress=self.progress)
        self.checkpoint()
        if time.monotonic() >= self._deadline:
            raise Postponed

    def run_stages(self, stages: Sequence[Stage]) -> None:
        """Runs the stages in order, from where an earlier slice stopped."""
        for number, stage in enumerate(stages):
            if number < self.progress.get("number", 0):
                continue
            if number != self.progress.get("number"):
                self.save_progress(number=number, stage=stage.name, done=0, total=stage.total(), after=None)
            for after, amount in stage.steps(self.progress["after"]):
                done = self.progress["done"] + amount
                self.save_progress(after=after, done=done, total=max(done, self.progress["total"]))

    def without_writers(self, work: Callable[[], T]) -> T:
        """Runs `work` in a transaction during which nobody else stores a passage."""
        for wait in _LOCK_WAITS_MS:
            try:
                with self.job.step(), connection.cursor() as cursor:
                    cursor.execute(f"SET LOCAL lock_timeout = {wait}")
                    lock_out_writers()
                    cursor.execute(f"SET LOCAL lock_timeout = {_LOCK_WAITS_MS[0]}")
                    return work()
            except OperationalError as error:
                if not isinstance(error.__cause__, LockNotAvailable):
                    raise
                time.sleep(wait / 1000)
                self.checkpoint()
        raise Postponed


@contextmanager
def in_slices(job: Job) -> Iterator[SlicedJob]:
    with long_job(job, grace=0) as checkpoint:
        yield SlicedJob(job, checkpoint)
