"""Runs a long job in spells. It notes its place as it goes, and between spells other long jobs get a turn."""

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

SPELL_SECONDS = 30
# New writers queue behind a waiting lock, so it asks briefly at first.
_LOCK_WAITS_MS = (100, 200, 400, 800, 1600, 3200)

T = TypeVar("T")


class Stage(NamedTuple):
    name: str
    total: Callable[[], int]
    steps: Callable[[Any], Iterator[tuple[Any, int]]]
    """Goes on after a place, or starts at None. Each step gives its place, as JSON, and how much it did."""


class Pace:
    def __init__(self, job: Job, checkpoint: Callable[[], None]) -> None:
        self.job = job
        self.checkpoint = checkpoint
        self.place: dict[str, Any] = dict(job.progress or {})
        self.counts = Counter[str](self.place.get("counts", {}))
        self._deadline = time.monotonic() + SPELL_SECONDS

    def note(self, **place: object) -> None:
        """The spell may end here."""
        self.place |= {**place, "counts": dict(self.counts)}
        self.job.claim.update(progress=self.place)
        self.checkpoint()
        if time.monotonic() >= self._deadline:
            raise Postponed

    def go_through(self, stages: Sequence[Stage]) -> None:
        for number, stage in enumerate(stages):
            if number < self.place.get("number", 0):
                continue
            if number != self.place.get("number"):
                self.note(number=number, stage=stage.name, done=0, total=stage.total(), after=None)
            for after, did in stage.steps(self.place["after"]):
                done = self.place["done"] + did
                self.note(after=after, done=done, total=max(done, self.place["total"]))

    def alone(self, work: Callable[[], T]) -> T:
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
def paced(job: Job) -> Iterator[Pace]:
    with long_job(job, grace=0) as checkpoint:
        yield Pace(job, checkpoint)
