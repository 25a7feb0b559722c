"""Which feedback counts for a recall, and how much."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.core.sql import TRUE, Sql, all_of, any_of, sql
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import Clocks
from keepwell.writing.feedback import sketches
from keepwell.writing.feedback.sketches import Sketch

HALF_LIFE = timedelta(days=60)
HORIZON = 6 * HALF_LIFE
LATEST = 5000
"""How many pieces of feedback one recall weighs."""
UNLIKE = 0.5
ALIKE = 0.8
"""Between these cosines of two queries, feedback on one goes from counting for nothing to counting in full."""
STRICTER = 0.2
"""Added to both for feedback against a memory: what fails one question often answers the one next to it."""
WITHOUT_QUERY = 0.25
"""The weight, for every query, of feedback that names no recall."""

_REWARD = Sql("coalesce(reward, CASE signal WHEN 'helpful' THEN 1 ELSE -1 END)")


class Worth(BaseModel):
    value: float = 0
    """From -1 to 1: the mean of its rewards, the recent ones weighing more, with one imagined reward of 0."""
    outcomes: int = 0


def counting(actor: Actor, named: Scope, clocks: Clocks) -> Sql:
    """A condition on feedback: that given in this scope, in its other runs, or for the whole project."""
    scope = actor.scope_to_read(named)
    if scope.ids:
        # Feedback has no namespace to be closed by.
        in_any_run = replace(actor, bound=replace(actor.bound, run_id=""), namespaces=(), teammate=True)
        given = visibility.recallable(in_any_run, scope, all_runs=True)
    else:
        unnamed = sql("user_id = '' AND agent_id = '' AND run_id = '' AND shared = %s", scope.shared)
        given = any_of([unnamed, sql("shared = 'project'")])
    known = sql("created_at <= %s", clocks.known_at) if clocks.known_at else TRUE
    return all_of([_recent(actor, clocks), given, known])


def exists(counted: Sql) -> Sql:
    return sql("EXISTS (SELECT FROM feedback_feedback WHERE %s)", counted)


def votes(counted: Sql, query: Sketch | None, clocks: Clocks) -> Sql:
    """Selects each `memory_id`, its `vote` from -1 to 1, and whether it was judged for a like query, `asked`.

    Many votes come no further than the weightiest could, so numbers make up for neither age nor an unlike query.
    """
    cosine = sketches.cosine(query) if query else Sql("0")
    likeness = sql(
        "CASE WHEN recall_id IS NULL THEN %s ELSE least((%s - %s - %s * (%s < 0)::int) / %s, 1) END",
        *(WITHOUT_QUERY, cosine, UNLIKE, STRICTER, _REWARD, ALIKE - UNLIKE),
    )
    return sql(
        """SELECT memory_id, max(weight) * tanh(sum(weight * reward) / max(weight)) AS vote,
                  bool_or(recall_id IS NOT NULL) AS asked
           FROM (%s) weighed GROUP BY memory_id""",
        _weighed(counted, likeness, clocks),
    )


def worth_in_project(actor: Actor, memory_id: UUID, clocks: Clocks) -> Worth:
    """Over all the scopes that the actor can see into."""
    reached = [sql(f"{name} = %s", value) for name, value in actor.fixed_ids.items()]
    return worths(all_of([_recent(actor, clocks), *reached]), [memory_id], clocks)[memory_id]


def worths(counted: Sql, memory_ids: Collection[UUID], clocks: Clocks) -> dict[UUID, Worth]:
    """The running value of each of these procedures, whatever was asked when it was recalled."""
    ids = list(memory_ids)
    about = sql(
        "signal = 'outcome' AND id IN (SELECT feedback_id FROM feedback_subject WHERE memory_id = ANY(%s))", ids
    )
    rows = sql(
        "SELECT memory_id, sum(weight * reward) / (sum(weight) + 1), count(*) FROM (%s) weighed GROUP BY memory_id",
        _weighed(all_of([counted, about]), Sql("1"), clocks),
    ).fetch()
    found = {id_: Worth(value=round(value, 3), outcomes=count) for id_, value, count in rows}
    return {id_: found.get(id_, Worth()) for id_ in ids}


def _recent(actor: Actor, clocks: Clocks) -> Sql:
    return sql("realm_id = %s AND created_at > %s", actor.project_id, clocks.now - HORIZON)


def _weighed(counted: Sql, likeness: Sql, clocks: Clocks) -> Sql:
    """What is said of a whole recall is mostly about its first results. OFFSET has each likeness worked out once."""
    return sql(
        f"""SELECT memory_id, recall_id, %s AS reward,
                   likeness * power(0.5, greatest(date_part('epoch', %s - created_at), 0) / %s) / (1 + place) AS weight
            FROM (
                SELECT id, recall_id, signal, reward, created_at, %s AS likeness FROM (
                    SELECT * FROM feedback_feedback WHERE %s ORDER BY created_at DESC LIMIT {LATEST}
                ) latest OFFSET 0
            ) f JOIN feedback_subject ON feedback_id = f.id WHERE likeness > 0""",
        *(_REWARD, clocks.now, HALF_LIFE.total_seconds(), likeness, counted),
    )
