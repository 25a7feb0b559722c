"""Keeps recently searched corpora in this process.

It never decides what is visible: each search asks PostgreSQL that, and takes from here only those rows' arrays. A row
never changes, so nothing here goes out of date. An entry is dropped when its time is up, even in an idle process,
since its rows may have been erased.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class _Kept(NamedTuple, Generic[T]):
    value: T
    size: int
    until: float


class Cache(Generic[T]):
    def __init__(self, *, capacity: int, seconds: float) -> None:
        self._capacity = capacity
        self._seconds = seconds
        self._entries: OrderedDict[Hashable, _Kept[T]] = OrderedDict()
        self._used = 0
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            kept = self._entries.get(key)
            return kept.value if kept and time.monotonic() < kept.until else None

    def put(self, key: Hashable, value: T, size: int) -> None:
        """Makes room by dropping what was put longest ago."""
        with self._lock:
            if old := self._entries.pop(key, None):
                self._used -= old.size
            self._entries[key] = _Kept(value, size, time.monotonic() + self._seconds)
            self._used += size
            self._evict()

    def _evict(self) -> None:
        while self._entries and (self._used > self._capacity or self._oldest().until <= time.monotonic()):
            self._used -= self._entries.popitem(last=False)[1].size
        if self._entries and self._timer is None:
            self._timer = threading.Timer(self._oldest().until - time.monotonic(), self._expire)
            self._timer.daemon = True
            self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            self._timer = None
            self._evict()

    def _oldest(self) -> _Kept[T]:
        return next(iter(self._entries.values()))
