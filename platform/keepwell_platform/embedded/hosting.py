"""Shares the embedded database between commands: one runs the server, and the others connect to it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from keepwell_platform import folders
from keepwell_platform.embedded import postgres
from keepwell_platform.embedded.locks import lock

_SERVER_LOCK = "database"
_CLIENTS_LOCK = "database-guests"


@contextmanager
def locked_cluster(*, durable: bool = True) -> Iterator[postgres.Cluster]:
    """Yields the data folder's cluster, not yet started, while holding the lock that allows running it."""
    with lock(_SERVER_LOCK, wait=False) as free:
        if not free:
            click.echo("Waiting for another command to finish with the database.", err=True)
    with lock(_SERVER_LOCK):
        yield postgres.Cluster.in_data_dir(durable=durable)


@contextmanager
def ensure_running() -> Iterator[None]:
    """Keeps the database running during a block. It uses another command's server, or else starts and stops one."""
    while True:
        with lock(_SERVER_LOCK, wait=False) as free:
            if free:
                server = postgres.Cluster.in_data_dir().start()
                try:
                    yield
                finally:
                    # Commands that started meanwhile may still be using our server.
                    with lock(_CLIENTS_LOCK):
                        postgres.stop(server)
                return
        with lock(_CLIENTS_LOCK, shared=True):
            if postgres.ready_server_id(folders.cluster_dir()):
                yield
                return
        time.sleep(0.05)
