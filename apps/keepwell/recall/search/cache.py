"""An in-process cache with a limit on its size and on the age of its entries. Search keeps its arrays in it.

The cache never decides what is visible: each search asks PostgreSQL that, and takes from here only those rows' arrays.
A row never changes, so nothing here goes out of date. An entry is dropped when it expires, even in an idle process,
since its rows may have been erased.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class _Entry(NamedTuple, Generic[T]):
    value: T
    size: int
    expires_at: float


class Cache(Generic[T]):
    def __init__(self, *, capacity: int, seconds: float) -> None:
        self._capacity = capacity
        self._seconds = seconds
        self._entries: OrderedDict[Hashable, _Entry[T]] = OrderedDict()
        self._used = 0
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            entry = self._entries.get(key)
            return entry.value if entry and time.monotonic() < entry.expires_at else None

    def put(self, key: Hashable, value: T, size: int) -> None:
        """Stores the value, and evicts the oldest entries if the cache is then over its capacity."""
        with self._lock:
            if old := self._entries.pop(key, None):
                self._used -= old.size
            self._entries[key] = _Entry(value, size, time.monotonic() + self._seconds)
            self._used += size
            self._evict()

    def _evict(self) -> None:
        while self._entries and (self._used > self._capacity or self._oldest().expires_at <= time.monotonic()):
            _, evicted = self._entries.popitem(last=False)
            self._used -= evicted.size
        if self._entries and self._timer is None:
            self._timer = threading.Timer(self._oldest().expires_at - time.monotonic(), self._expire)
            self._timer.daemon = True
            self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            self._timer = None
            self._evict()

    def _oldest(self) -> _Entry[T]:
        return next(iter(self._entries.values()))
