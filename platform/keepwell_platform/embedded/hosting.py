"""Who runs the embedded database: one host at a time, whose server other commands use as guests."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from keepwell_platform import folders
from keepwell_platform.embedded import postgres
from keepwell_platform.embedded.locks import lock

_HOST = "database"
_GUESTS = "database-guests"


@contextmanager
def hosted(*, durable: bool = True) -> Iterator[postgres.Cluster]:
    """The data folder's cluster, not yet started, with the sole right to run it."""
    with lock(_HOST, wait=False) as free:
        if not free:
            click.echo("Waiting for another command to finish with the database.", err=True)
    with lock(_HOST):
        yield postgres.Cluster.in_data_dir(durable=durable)


@contextmanager
def borrowed() -> Iterator[None]:
    """Has the database running for the length of a block: someone else's server, or else one of our own."""
    while True:
        with lock(_HOST, wait=False) as free:
            if free:
                server = postgres.Cluster.in_data_dir().start()
                try:
                    yield
                finally:
                    # Commands that came meanwhile may still be using our server.
                    with lock(_GUESTS):
                        postgres.stop(server)
                return
        with lock(_GUESTS, shared=True):
            if postgres.ready_server_id(folders.cluster_dir()):
                yield
                return
        time.sleep(0.05)
