"""Limits how many of a worker's threads do bulk work, so that one stays free for the other queues."""

import logging
import sys
import threading
from collections.abc import Callable, Hashable
from functools import wraps

from django.db import connection

from keepwell.core.queues import stopping

logger = logging.getLogger(__name__)


class BulkThreads:
    def __init__(self) -> None:
        self.most = sys.maxsize  # how many threads may do bulk work at once; the worker sets it as it starts
        self._lock = threading.Lock()
        self._busy = 0
        self._deferred: dict[Hashable, Callable[[], None]] = {}

    def run(self, name: Hashable, work: Callable[[], None]) -> None:
        """Runs the work on this thread if the limit allows. Otherwise the next bulk thread to finish runs it.

        Deferred work is held only in memory and may be lost, like any message. The sweeper sends it again meanwhile,
        perhaps to another worker.
        """
        with self._lock:
            if self._busy >= self.most:
                self._deferred.setdefault(name, work)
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
        """Returns the next deferred work. If there is none, this thread stops counting as busy."""
        with self._lock:
            if self._deferred and not stopping.is_set():
                return self._deferred.pop(next(iter(self._deferred)))
            self._busy -= 1
            return None


threads = BulkThreads()


def limited(task: Callable[[], None]) -> Callable[[], None]:
    """Makes a periodic task count as bulk work."""

    @wraps(task)
    def run() -> None:
        threads.run(task, task)

    return run
