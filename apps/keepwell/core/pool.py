"""A process has far fewer database connections than threads."""

from django.db import connection


def give_back_connection() -> None:
    """Call before waiting for anything but the database. A transaction keeps its connection."""
    if not connection.in_atomic_block:
        connection.close()
