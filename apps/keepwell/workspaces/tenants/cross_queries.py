"""Runs one query in many workspaces with a single statement, so that upkeep costs an idle workspace very little.

In these queries, `{schema}` stands for each workspace's schema.
"""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django.db import ProgrammingError

from keepwell.core.sql import Sql, joined, sql
from keepwell.workspaces.tenants.context import schema_of, workspace_ids

# A query locks every table and index that it reads, and PostgreSQL's lock table is limited.
_ASKED_AT_ONCE = 50


def workspaces_with(*queries: Sql) -> list[UUID]:
    """Lists the workspaces in which a query finds a row. A broken one is listed too, so that the caller logs why."""
    found = joined(" OR ", (sql("EXISTS (%s)", query) for query in queries))
    return [workspace_id for workspace_id, _ in rows_in_every_workspace(sql("SELECT WHERE %s", found))]


def rows_in_every_workspace(query: Sql) -> Iterator[tuple[UUID, tuple[Any, ...] | None]]:
    """Yields each row with its workspace. A workspace that is broken or has just been deleted gives None."""
    ids = workspace_ids()
    for start in range(0, len(ids), _ASKED_AT_ONCE):
        yield from _ask(query, ids[start : start + _ASKED_AT_ONCE])


def _ask(query: Sql, ids: Sequence[UUID]) -> list[tuple[UUID, tuple[Any, ...] | None]]:
    parts = (
        sql("SELECT %s::uuid, * FROM (%s) found", one, Sql(query.text.format(schema=schema_of(one)), query.params))
        for one in ids
    )
    try:
        return [(row[0], row[1:]) for row in joined(" UNION ALL ", parts).fetch()]
    except ProgrammingError:
        if len(ids) == 1:
            return [(ids[0], None)]
        # One broken workspace must not hide the others' rows.
        return [row for one in ids for row in _ask(query, [one])]
