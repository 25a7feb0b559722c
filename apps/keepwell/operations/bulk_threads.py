"""Keeps bulk work off one of a worker's threads, which so stays free for the other queues."""

import logging
import sys
import threading
from collections.abc import Callable, Hashable
from functools import wraps

from django.db import connection

from keepwell.core.stopping import stopping

logger = logging.getLogger(__name__)


class BulkThreads:
    def __init__(self) -> None:
        self.most = sys.maxsize
        self._lock = threading.Lock()
        self._busy = 0
        self._set_aside: dict[Hashable, Callable[[], None]] = {}

    def run(self, name: Hashable, work: Callable[[], None]) -> None:
        """Runs it here if there is room. If not, it returns at once, and the next bulk thread to finish runs it.

        What is set aside may be lost, like any message, and is sent again meanwhile, perhaps to another worker.
        """
        with self._lock:
            if self._busy >= self.most:
                self._set_aside.setdefault(name, work)
                return
            self._busy += 1
        try:
            work()
        finally:
            while later := self._next():
                try:
                    connection.close()  # as Celery does between tasks
                    later()
                except Exception:
                    logger.exception("Bulk work failed")

    def _next(self) -> Callable[[], None] | None:
        with self._lock:
            if self._set_aside and not stopping.is_set():
                return self._set_aside.pop(next(iter(self._set_aside)))
            self._busy -= 1
            return None


threads = BulkThreads()


def limited(task: Callable[[], None]) -> Callable[[], None]:
    """Makes a periodic task count as bulk work."""

    @wraps(task)
    def run() -> None:
        threads.run(task, task)

    return run
