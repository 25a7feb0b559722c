"""Takes named locks in the database, and gives a connection back to the pool."""

from django.db import connection


def lock(name: str) -> None:
    """The lock lasts until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


def give_back_connection() -> None:
    """A process has far fewer connections than threads, so call this before waiting for anything but the database.

    A transaction keeps its connection.
    """
    if not connection.in_atomic_block:
        connection.close()
