"""Finds a project's end users. No table lists them: they are the ids that records carry."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from keepwell.core.actor import Actor
from keepwell.core.sql import TRUE, Sql, joined, sql
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks

_TABLES = ("memories_memory", "conversations_conversation", "documents_version")


@dataclass(frozen=True)
class Users:
    rows: list[str]
    next_cursor: str | None


@dataclass(frozen=True)
class UserCounts:
    """How much is kept about one user."""

    user_id: str
    memories: int
    conversations: int
    documents: int
    last_written_at: datetime | None


def users(actor: Actor, *, containing: str, after: str, limit: int, with_memory: Sql | None = None) -> Users:
    """Returns a page of user ids in order. `with_memory` keeps only users with a memory that meets that condition.

    The query skips through the indexes from each id to the next, so a user with many rows costs no more than others.
    """
    wanted = TRUE
    if with_memory is not None:
        # OFFSET 0 makes the planner look each user up separately, so that it stops once the page is full.
        wanted = sql(
            """EXISTS (SELECT FROM memories_memory
                       WHERE %(owned)s AND user_id = hop.last AND %(with_memory)s OFFSET 0)""",
            owned=_owned(actor),
            with_memory=with_memory,
        )
    next_ids = [
        sql(
            "(SELECT user_id FROM %(table)s WHERE %(owned)s AND user_id > hop.last ORDER BY user_id LIMIT 1)",
            table=Sql(table),
            owned=_owned(actor),
        )
        for table in _TABLES
    ]
    rows = sql(
        """WITH RECURSIVE hop (last) AS (
               SELECT %(after)s::text UNION ALL SELECT least(%(next_ids)s) FROM hop WHERE last IS NOT NULL
           )
           SELECT last FROM hop
           WHERE last <> %(after)s AND strpos(lower(last), lower(%(containing)s)) > 0 AND %(wanted)s
           LIMIT %(limit)s""",
        after=after,
        next_ids=joined(", ", next_ids),
        containing=containing,
        wanted=wanted,
        limit=limit + 1,
    ).fetch()
    found = [user_id for (user_id,) in rows]
    return Users(found[:limit], found[limit - 1] if len(found) > limit else None)


def user_counts(actor: Actor, user_ids: Sequence[str]) -> list[UserCounts]:
    """Counts each user's conversations, published documents, and memories that are in force."""
    rows = sql(
        """SELECT asked.id, memories.total, conversations.total, documents.total,
                  greatest(memories.latest, conversations.latest, documents.latest) AS last_written_at
           FROM unnest(%(user_ids)s::text[]) asked (id),
           LATERAL (SELECT count(*) FILTER (WHERE %(in_force)s) AS total, max(known_from) AS latest
                    FROM memories_memory WHERE %(owned)s AND user_id = asked.id) memories,
           LATERAL (SELECT count(*) AS total, max(updated_at) AS latest
                    FROM conversations_conversation WHERE %(owned)s AND user_id = asked.id) conversations,
           LATERAL (SELECT count(*) FILTER (WHERE published_at IS NOT NULL AND retired_at IS NULL) AS total,
                           max(created_at) AS latest
                    FROM documents_version WHERE %(owned)s AND user_id = asked.id) documents
           ORDER BY asked.id""",
        user_ids=list(user_ids),
        in_force=Clocks().condition(IN_FORCE),
        owned=_owned(actor),
    ).fetch()
    return [UserCounts(*row) for row in rows]


def _owned(actor: Actor) -> Sql:
    # The indexes on `user_id` leave out the empty id, so only a query that excludes it can use them.
    return sql("%s AND user_id <> ''", visibility.unshared(actor))
