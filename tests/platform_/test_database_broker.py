"""The queues in PostgreSQL."""

from uuid import uuid4

import psycopg
import pytest

from keepwell_platform import installation
from keepwell_platform.celery import app


def test_a_full_worker_goes_on_after_acknowledgements_that_failed(database, monkeypatch):
    def unreachable(*_arguments):
        raise psycopg.OperationalError

    installation.migrate()
    with app.connection_for_read() as broker, broker.SimpleQueue(f"q{uuid4().hex}") as queue:
        queue.consumer.qos(prefetch_count=1)
        queue.put("first")
        first = queue.get(timeout=30)
        queue.put("second")

        with monkeypatch.context() as outage:
            outage.setattr(queue.channel.pgmq, "delete", unreachable)
            with pytest.raises(psycopg.OperationalError):
                first.ack()

        second = queue.get(timeout=10)
        second.ack()
        assert (first.payload, second.payload) == ("first", "second")
