"""Sets up monitoring in a web or worker process: warnings and failures go to the log, and metrics to a port."""

import logging
import threading

from django.db import DatabaseError, connection
from prometheus_client import start_http_server

from keepwell.core import metrics
from keepwell.core.errors import Conflict
from keepwell.core.queues import stopping
from keepwell.operations.backlog import queue_ages
from keepwell_platform import process_settings

logger = logging.getLogger("keepwell.monitoring")

_MEASURE_EVERY_SECONDS = 10


def start() -> None:
    # Python would print these itself, with messages that may quote users.
    logging.captureWarnings(True)
    threading.excepthook = lambda failure: logger.error("A thread failed", exc_info=failure.exc_value)

    host = process_settings.metrics_host()
    port = process_settings.metrics_port()
    if not port:
        return
    try:
        start_http_server(port, host)
    except OSError as error:
        raise Conflict(
            f"Metrics cannot be served on {host}:{port} ({error.strerror}); "
            "change KEEPWELL_METRICS_PORT or KEEPWELL_METRICS_HOST."
        ) from error
    threading.Thread(target=_measure_queues, name="queue ages", daemon=True).start()


def _measure_queues() -> None:
    """Measures in the background. A scrape that queried the database would time out just when that is in trouble."""
    while not stopping.is_set():
        try:
            for queue, seconds in queue_ages().items():
                metrics.QUEUE_AGE_SECONDS.labels(queue).set(seconds)
        except DatabaseError:
            logger.exception("The queues could not be measured")
            metrics.QUEUE_AGE_SECONDS.clear()
        finally:
            connection.close()
        stopping.wait(_MEASURE_EVERY_SECONDS)
