"""Runs Celery beat, for `keepwell scheduler` and `keepwell up` alike. It keeps no file."""

import logging
import signal
import threading
from datetime import timedelta
from typing import Any

import psycopg
from celery.beat import Scheduler, Service
from celery.signals import worker_ready

from keepwell.workspaces.tenants.direct import try_lock
from keepwell_platform import services
from keepwell_platform.celery import app

logger = logging.getLogger(__name__)

_STANDBY_SECONDS = 2


class SoleScheduler(Scheduler):
    """Sends tasks only while it holds a lock in the database. Any other scheduler stands by."""

    _database: psycopg.Connection | None = None

    def setup_schedule(self) -> None:
        super().setup_schedule()
        # Nothing records the last runs, and frequent restarts must not put off the hourly ones for ever.
        for entry in self.schedule.values():
            entry.last_run_at = self.app.now() - timedelta(days=1)

    def tick(self, *arguments: Any, **options: Any) -> float:
        return super().tick(*arguments, **options) if self._holds_lock() else _STANDBY_SECONDS

    def close(self) -> None:
        if self._database is not None:
            self._database.close()

    def _holds_lock(self) -> bool:
        try:
            if self._database is None or self._database.closed:
                self._database = services.connect()
                self._database.autocommit = True
            return try_lock(self._database, "scheduler")
        except psycopg.OperationalError:
            logger.warning("The scheduler is waiting for the database")
            return False


def schedule() -> None:
    app.start(["--quiet", "beat", "--scheduler", f"{__name__}:{SoleScheduler.__name__}"])


def schedule_within_worker() -> None:
    """Runs the scheduler on a thread of the worker, which saves `keepwell up` the memory of a third process."""

    def beat() -> None:
        try:
            Service(app, scheduler_cls=SoleScheduler).start()
        finally:
            signal.raise_signal(signal.SIGTERM)  # so that the supervisor starts both again

    worker_ready.connect(lambda **_signal: threading.Thread(target=beat, daemon=True).start(), weak=False)
