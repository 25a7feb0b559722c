"""Which tables and columns a schema has. They come from this release's migrations, never from a backup."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import psycopg
from django.db.migrations.loader import MigrationLoader

Migrations = frozenset[tuple[str, str]]

# Django's cache holds pickles, which run code when they are read. It has only counts of recent sign-in attempts.
LEFT_OUT = {"accounts_cacheentry"}


def unknown(migrations: Iterable[tuple[str, str]]) -> str | None:
    """Returns the name of one of these migrations that this release lacks, if there is any."""
    return min((".".join(one) for one in migrations if one not in _loader().graph.nodes), default=None)


def columns(cursor: psycopg.Cursor[Any], schema: str, migrations: Migrations) -> dict[str, list[str]]:
    """Returns the columns of each table that a backup holds. Tables that Keepwell did not make are left out."""
    cursor.execute(
        """SELECT relname::text AS table_name, array_agg(attname::text ORDER BY attname) AS column_names
           FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_namespace n ON n.oid = relnamespace
           WHERE nspname = %(schema)s AND relname = ANY(%(tables)s) AND relkind = 'r'
             AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
           GROUP BY relname ORDER BY relname""",
        {"schema": schema, "tables": list(_tables(migrations))},
    )
    return dict(cursor.fetchall())


@cache
def _tables(migrations: Migrations) -> set[str]:
    models = _loader().project_state(sorted(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table for model in models} - LEFT_OUT


@cache
def _loader() -> MigrationLoader:
    return MigrationLoader(None)
