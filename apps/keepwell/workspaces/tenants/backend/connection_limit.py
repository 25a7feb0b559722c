"""Keeps a process on few connections, for as long as they come back quickly.

PostgreSQL caches about a megabyte in each connection for each workspace that it has served, so every connection that
the cores cannot keep busy is only memory. But a small pool would let a few slow requests stop all others.
"""

import threading
import time

SLOW_SECONDS = 0.5


class Turns:
    """So many holders have a turn at once. One that has had it for `slow` seconds no longer counts."""

    def __init__(self, count: int, *, slow: float = SLOW_SECONDS) -> None:
        self._count = count
        self._slow = slow
        self._ends: dict[object, float] = {}
        self._line = threading.Lock()
        self._given_back = threading.Condition()

    def take(self, holder: object) -> None:
        with self._line, self._given_back:
            while len(self._ends) >= self._count:
                oldest, end = next(iter(self._ends.items()))
                if (left := end - time.monotonic()) > 0:
                    self._given_back.wait(left)
                else:
                    del self._ends[oldest]
            self._ends[holder] = time.monotonic() + self._slow

    def give_back(self, holder: object) -> None:
        with self._given_back:
            if self._ends.pop(holder, None) is not None:
                self._given_back.notify()
