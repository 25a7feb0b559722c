"""The queues in PostgreSQL."""

import tempfile
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from kombu import Connection
from psycopg.conninfo import make_conninfo

from keepwell_platform import folders, installation, services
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


@pytest.mark.parametrize("password", ["two words", 'it\'s "quoted" \\', "x://y dbname=other"])
def test_the_queue_connects_with_every_parameter_of_the_database(database, monkeypatch, password):
    installation.migrate()
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        socket_dir = Path(scratch, "Ada's socket")
        socket_dir.symlink_to(folders.cluster_dir())
        given = make_conninfo(services.direct_database(), host=str(socket_dir), password=password, sslmode="allow")
        monkeypatch.setenv("KEEPWELL_DATABASE_URL", given)
        url, options = services.broker()

        with Connection(url, transport_options=options) as broker, broker.SimpleQueue(f"q{uuid4().hex}") as queue:
            queue.put("hello")
            message = queue.get(timeout=30)
            message.ack()
            with queue.channel.pgmq.pool.connection() as used:
                assert (used.info.host, used.info.password) == (str(socket_dir), password)
                assert used.info.get_parameters()["sslmode"] == "allow"

    assert message.payload == "hello"
    assert used.closed
