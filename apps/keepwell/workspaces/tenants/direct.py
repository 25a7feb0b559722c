"""Connects to PostgreSQL past any pooler, for what outlasts a transaction: listening, long locks and index builds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import psycopg
from django.conf import settings
from django.db import connection


@contextmanager
def direct_connection() -> Iterator[psycopg.Connection[Any]]:
    """The connection is in the current workspace, and in autocommit. Its locks end with the block or the process."""
    with connection.wrap_database_errors, psycopg.connect(settings.DIRECT_DATABASE, autocommit=True) as direct:
        direct.execute("SELECT set_config('search_path', %s, false)", [cast(Any, connection).search_path])
        try:
            yield direct
        finally:
            # The server notices a closed connection only a moment later.
            if not direct.broken:
                direct.execute("SELECT pg_advisory_unlock_all()")


def try_lock(direct: psycopg.Connection[Any], name: str) -> bool:
    return direct.execute("SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", [name]).fetchone() == (True,)
