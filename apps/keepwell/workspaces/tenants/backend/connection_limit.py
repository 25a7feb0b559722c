"""Keeps a process on few connections, for as long as they come back quickly.

PostgreSQL caches about a megabyte in each connection for each workspace that it has served, so every connection that
the cores cannot keep busy is only memory. But a small pool would let a few slow requests stop all others.
"""

import threading
import time

SLOW_SECONDS = 0.5


class ConnectionLimit:
    """At most `count` connections are in use. One that has been held for `slow` seconds no longer counts."""

    def __init__(self, count: int, *, slow: float = SLOW_SECONDS) -> None:
        self._count = count
        self._slow = slow
        self._slow_at: dict[object, float] = {}
        # Only one thread waits on the condition at a time, so that a newcomer cannot overtake it.
        self._waiting = threading.Lock()
        self._given_back = threading.Condition()

    def take(self, holder: object) -> None:
        with self._waiting, self._given_back:
            while len(self._slow_at) >= self._count:
                oldest, slow_at = next(iter(self._slow_at.items()))
                left = slow_at - time.monotonic()
                if left > 0:
                    self._given_back.wait(left)
                else:
                    del self._slow_at[oldest]
            self._slow_at[holder] = time.monotonic() + self._slow

    def give_back(self, holder: object) -> None:
        with self._given_back:
            if self._slow_at.pop(holder, None) is not None:
                self._given_back.notify()
