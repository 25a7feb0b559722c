"""Runs a Celery worker, for `keepwell worker` and `keepwell up` alike."""

import warnings
from collections.abc import Collection

from keepwell.core.queues import QUEUES
from keepwell_platform.celery import app


def work(queues: Collection[str] = QUEUES, concurrency: int = 3) -> None:
    # Celery's advice is for brokers that carry pickles; ours carries ids, as JSON.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    # This notice is about late acknowledgement, which we do not use.
    warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced")
    # Threads share one copy of the models. Workers meet only in the database, so they need no gossip or its like.
    options = f"--pool threads --concurrency {concurrency} --without-gossip --without-mingle --without-heartbeat"
    app.start(["--quiet", "worker", "--queues", ",".join(queues), *options.split()])
