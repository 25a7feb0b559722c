"""Runs a Celery worker, for `keepwell worker` and `keepwell up` alike."""

import warnings
from collections.abc import Collection

from celery.apps import worker
from celery.signals import worker_shutting_down

from keepwell.core.queues import BULK, QUEUES, SCHEDULED, stopping
from keepwell.operations import bulk_threads
from keepwell_platform import heap, process_settings
from keepwell_platform.celery import app
from keepwell_platform.cli.django_setup import load_django
from keepwell_platform.shutdown import stop_within


@worker_shutting_down.connect
def _stop(**_signal: object) -> None:
    if not stopping.is_set():
        stopping.set()


def work(queues: Collection[str] = QUEUES, concurrency: int = 3) -> None:
    bulk_threads.threads.most = concurrency if set(queues) == {BULK} else max(1, concurrency - 1)
    load_django()
    from keepwell_platform import monitoring

    monitoring.start()
    heap.start_trimming()
    stop_within(process_settings.stop_seconds())
    # Celery's advice is for brokers that carry pickles; ours carries ids, as JSON.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    # This notice is about late acknowledgement, which we do not use.
    warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced")
    # Celery announces a stop straight on standard output, whatever the log's format. `stop_within` logs it.
    worker.safe_say = lambda *_arguments: None  # type: ignore[attr-defined]
    # Threads share one copy of the models. Workers meet only in the database, so they need not talk to each other.
    options = f"--pool threads --concurrency {concurrency} --without-gossip --without-mingle --without-heartbeat"
    app.start(["--quiet", "worker", "--queues", ",".join([*queues, SCHEDULED]), *options.split()])
