"""Counts what a project holds, as far as an actor may list it."""

from collections import Counter
from typing import get_args

from django.db.models import Count, Q
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.core.sql import Sql, joined, sql
from keepwell.operations import control
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Status, clocks_for
from keepwell.store.memories.kinds import Kind

_STATUSES = [status for status in Status if status != Status.DELETED]


class Stats(BaseModel):
    memories: dict[str, int]
    """By status. Deleted ones are not counted."""
    kinds: dict[str, int]
    """Of the memories that are active or stale."""
    users: int
    """Who have a memory that is not deleted."""
    documents: int
    chunks: int
    conversations: int
    messages: int
    operations: dict[str, int]
    """Those that are pending, running or failed."""


def stats(actor: Actor, scope: Scope = Scope()) -> Stats:
    """Each table is read once, and no row leaves the database."""
    seen = visibility.managed(actor, scope)
    statuses, kinds, users = _memories(actor, seen)
    [(documents, chunks)] = sql(
        """SELECT count(*), coalesce(sum(chunk_count), 0) FROM documents_version
           WHERE %s AND published_at IS NOT NULL AND retired_at IS NULL""",
        seen,
    ).fetch()
    [(conversations, messages)] = sql(
        """SELECT (SELECT count(*) FROM conversations_conversation WHERE %s),
                  (SELECT count(*) FROM conversations_message WHERE %s)""",
        *(seen, seen),
    ).fetch()
    return Stats(
        memories={status: statuses[status] for status in _STATUSES},
        kinds={kind: kinds[kind] for kind in get_args(Kind)},
        users=users,
        documents=documents,
        chunks=chunks,
        conversations=conversations,
        messages=messages,
        operations=_operations(actor, scope),
    )


def _memories(actor: Actor, seen: Sql) -> tuple[Counter[str], Counter[str], int]:
    clocks = clocks_for(actor)
    cases = joined(" ", (sql("WHEN %s THEN %s", clocks.condition([one]), one.value) for one in _STATUSES))
    groups = sql(
        """WITH counted AS (
               SELECT CASE %s END AS status, kind, user_id, count(*) AS n FROM memories_memory
               WHERE %s AND known_to IS NULL AND NOT hidden GROUP BY 1, 2, 3
           )
           SELECT status, kind, sum(n)::bigint, (SELECT count(DISTINCT nullif(user_id, '') COLLATE "C") FROM counted)
           FROM counted GROUP BY 1, 2""",
        *(cases, seen),
    ).fetch()
    statuses = Counter[str]()
    kinds = Counter[str]()
    for status, kind, count, _ in groups:
        statuses[status] += count
        kinds[kind] += count if status in IN_FORCE else 0
    return statuses, kinds, groups[0][3] if groups else 0


def _operations(actor: Actor, scope: Scope) -> dict[str, int]:
    operations = control.reachable(actor).filter(**scope.ids, **({"shared": scope.shared} if scope.shared else {}))
    return operations.aggregate(**{one: Count("id", filter=Q(status=one)) for one in ("pending", "running", "failed")})
