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
class Holding:
    """How much is kept about one user."""

    user_id: str
    memories: int
    conversations: int
    documents: int
    last_written_at: datetime | None


def users(actor: Actor, *, containing: str, after: str, limit: int, remembering: Sql | None = None) -> Users:
    """By id. It hops through the indexes from each id to the next, so a user's many rows cost no more than one.

    With `remembering`, only those who have a memory that meets that condition.
    """
    # OFFSET keeps it a look-up for each user, which stops once the page is full.
    having = "EXISTS (SELECT FROM memories_memory WHERE %s AND user_id = hop.last AND %s OFFSET 0)"
    wanted = TRUE if remembering is None else sql(having, _owned(actor), remembering)
    following = [
        sql("(SELECT user_id FROM %s WHERE %s AND user_id > hop.last ORDER BY 1 LIMIT 1)", Sql(table), _owned(actor))
        for table in _TABLES
    ]
    rows = sql(
        """WITH RECURSIVE hop (last) AS (SELECT %s::text UNION ALL SELECT least(%s) FROM hop WHERE last IS NOT NULL)
           SELECT last FROM hop WHERE last <> %s AND strpos(lower(last), lower(%s)) > 0 AND %s LIMIT %s""",
        *(after, joined(", ", following), after, containing, wanted, limit + 1),
    ).fetch()
    found = [user_id for (user_id,) in rows]
    return Users(found[:limit], found[limit - 1] if len(found) > limit else None)


def holdings(actor: Actor, user_ids: Sequence[str]) -> list[Holding]:
    """Counts the memories that are in force, and the documents that are published."""
    counted = (Clocks().condition(IN_FORCE), sql("TRUE"), sql("published_at IS NOT NULL AND retired_at IS NULL"))
    tallies = [
        sql(
            "LATERAL (SELECT count(*) FILTER (WHERE %s), max(%s) FROM %s WHERE %s AND user_id = asked.id) %s",
            *(condition, Sql(written), Sql(table), _owned(actor), Sql(name)),
        )
        for table, condition, written, name in zip(
            _TABLES, counted, ("known_from", "updated_at", "created_at"), "mcd", strict=True
        )
    ]
    rows = sql(
        """SELECT asked.id, m.count, c.count, d.count, greatest(m.max, c.max, d.max)
           FROM unnest(%s::text[]) asked (id), %s ORDER BY 1""",
        list(user_ids),
        joined(", ", tallies),
    ).fetch()
    return [Holding(*row) for row in rows]


def _owned(actor: Actor) -> Sql:
    # The indexes of users leave out the empty id, and serve only a query that says so.
    return sql("%s AND user_id <> ''", visibility.unshared(actor))
