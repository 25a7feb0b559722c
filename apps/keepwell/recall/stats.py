"""Counts what a project holds, as far as an actor may list it."""

from collections import Counter
from typing import get_args

from django.db.models import Count, Q
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.core.sql import Sql, sql
from keepwell.operations import control
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Status, clocks_for
from keepwell.store.memories.kinds import Kind

_STATUSES = [status for status in Status if status != Status.DELETED]


class Stats(BaseModel):
    memories: dict[str, int]
    """The number of memories with each status. Deleted ones are not counted."""
    kinds: dict[str, int]
    """The number of active or stale memories of each kind."""
    users: int
    """The number of users who have a memory that is not deleted."""
    documents: int
    chunks: int
    conversations: int
    messages: int
    operations: dict[str, int]
    """The number of operations that are pending, running or failed."""


def stats(actor: Actor, scope: Scope = Scope()) -> Stats:
    """Each table is read once, and no row leaves the database."""
    visible = visibility.managed(actor, scope)
    statuses, kinds, users = _count_memories(actor, visible)
    [(documents, chunks)] = sql(
        """SELECT count(*) AS documents, coalesce(sum(chunk_count), 0) AS chunks FROM documents_version
           WHERE %(visible)s AND published_at IS NOT NULL AND retired_at IS NULL""",
        visible=visible,
    ).fetch()
    [(conversations, messages)] = sql(
        """SELECT (SELECT count(*) FROM conversations_conversation WHERE %(visible)s) AS conversations,
                  (SELECT count(*) FROM conversations_message WHERE %(visible)s) AS messages""",
        visible=visible,
    ).fetch()
    return Stats(
        memories={status: statuses[status] for status in _STATUSES},
        kinds={kind: kinds[kind] for kind in get_args(Kind)},
        users=users,
        documents=documents,
        chunks=chunks,
        conversations=conversations,
        messages=messages,
        operations=_count_operations(actor, scope),
    )


def _count_memories(actor: Actor, visible: Sql) -> tuple[Counter[str], Counter[str], int]:
    """Returns the counts by status, the counts by kind, and the number of users."""
    clocks = clocks_for(actor)
    groups = sql(
        """WITH counted AS (
               SELECT %(status)s AS status, kind, user_id, count(*) AS memories FROM memories_memory
               WHERE %(visible)s AND known_to IS NULL AND NOT hidden GROUP BY status, kind, user_id
           )
           SELECT status, kind, sum(memories)::bigint AS memories,
                  (SELECT count(DISTINCT nullif(user_id, '') COLLATE "C") FROM counted) AS users
           FROM counted GROUP BY status, kind""",
        status=clocks.status_sql,
        visible=visible,
    ).fetch()
    statuses = Counter[str]()
    kinds = Counter[str]()
    for status, kind, count, _ in groups:
        statuses[status] += count
        kinds[kind] += count if status in IN_FORCE else 0
    users = groups[0][-1] if groups else 0
    return statuses, kinds, users


def _count_operations(actor: Actor, scope: Scope) -> dict[str, int]:
    operations = control.reachable(actor).filter(**scope.ids)
    if scope.shared:
        operations = operations.filter(shared=scope.shared)
    return operations.aggregate(**{one: Count("id", filter=Q(status=one)) for one in ("pending", "running", "failed")})
