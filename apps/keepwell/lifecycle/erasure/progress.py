"""Runs a removal as many short transactions, and counts what each took from which store."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from django.db import transaction

T = TypeVar("T")

BATCH = 500


@dataclass
class RemovalProgress:
    """The counts of one removal, with the hooks by which a job commits, pauses, reports and saves them."""

    counts: Counter[str] = field(default_factory=Counter)
    atomic: Callable[[], AbstractContextManager[object]] = transaction.atomic
    checkpoint: Callable[[], None] = lambda: None
    report: Callable[[str, int, int], None] = lambda _stage, _done, _total: None
    save: Callable[[Counter[str]], object] = lambda _counts: None

    @contextmanager
    def step(self) -> Iterator[Counter[str]]:
        """Opens a transaction, and yields a counter to which the caller adds what it removes."""
        self.checkpoint()
        removed = Counter[str]()
        with self.atomic():
            yield removed
            if removed.total():
                self.save(self.counts + removed)
        self.counts += removed

    def batches(self, stage: str, items: Sequence[T]) -> Iterator[Sequence[T]]:
        for start in range(0, len(items), BATCH):
            self.report(stage, start, len(items))
            yield items[start : start + BATCH]
