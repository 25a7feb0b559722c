"""Bounds how long a process takes to stop."""

import logging
import os
import threading
import time

from keepwell.core.queues import stopping

logger = logging.getLogger("keepwell.shutdown")


def stop_within(seconds: float) -> None:
    """Exits at most this long after the process is asked to stop. Python would wait for a busy thread for ever."""

    def enforce() -> None:
        stopping.wait()
        logger.info("Stopping")
        time.sleep(seconds)
        logger.warning("Work was cut short after %s s; KEEPWELL_STOP_SECONDS allows more", seconds)
        os._exit(1)

    threading.Thread(target=enforce, name="shutdown", daemon=True).start()
