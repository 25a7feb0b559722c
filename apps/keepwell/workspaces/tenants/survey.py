"""Asks many workspaces one question at a time, so that upkeep costs an idle workspace next to nothing.

In these queries, `{schema}` stands for each workspace's schema.
"""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django.db import ProgrammingError

from keepwell.core.sql import Sql, joined, sql
from keepwell.workspaces.tenants.context import schema_of, workspace_ids

# A query locks every table and index that it reads, and PostgreSQL has only so many locks.
_ASKED_AT_ONCE = 50


def workspaces_with(*queries: Sql) -> list[UUID]:
    """Those in which any of the queries finds a row, and any that is broken, whose visit will log why."""
    found = joined(" OR ", (sql("EXISTS (%s)", query) for query in queries))
    return [workspace_id for workspace_id, _ in survey(sql("SELECT WHERE %s", found))]


def survey(query: Sql) -> Iterator[tuple[UUID, tuple[Any, ...] | None]]:
    """Each row, with its workspace. One that is broken or has just been deleted gives None, and hides no other."""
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
        return [row for one in ids for row in _ask(query, [one])] if len(ids) > 1 else [(ids[0], None)]
