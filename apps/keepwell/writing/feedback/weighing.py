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
"""This is added to both for feedback against a memory, since what fails one question often answers a similar one."""
WITHOUT_QUERY = 0.25
"""The weight, for every query, of feedback that names no recall."""

_REWARD = Sql("coalesce(reward, CASE signal WHEN 'helpful' THEN 1 ELSE -1 END)")


class Worth(BaseModel):
    value: float = 0
    """From -1 to 1: the mean of its rewards, the recent ones weighing more, with one imagined reward of 0."""
    outcomes: int = 0


def counted_feedback(actor: Actor, named: Scope, clocks: Clocks) -> Sql:
    """Returns the condition for feedback that counts: given in this scope, in its other runs, or for the project."""
    scope = actor.scope_to_read(named)
    if scope.ids:
        # Feedback has no namespace, so the actor's limit to namespaces is dropped.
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
    """Selects each `memory_id`, its `vote` from -1 to 1, and `asked`: whether it was judged for a similar query.

    A vote is never larger than its largest weight, so much feedback makes up for neither age nor an unlike query.
    """
    likeness = sql(
        """CASE WHEN recall_id IS NULL THEN %(without_query)s
           ELSE least((%(cosine)s - %(unlike)s - %(stricter)s * (%(reward)s < 0)::int) / %(ramp)s, 1) END""",
        without_query=WITHOUT_QUERY,
        cosine=sketches.cosine(query) if query else Sql("0"),
        unlike=UNLIKE,
        stricter=STRICTER,
        reward=_REWARD,
        ramp=ALIKE - UNLIKE,
    )
    return sql(
        """SELECT memory_id, max(weight) * tanh(sum(weight * reward) / max(weight)) AS vote,
                  bool_or(recall_id IS NOT NULL) AS asked
           FROM (%(weighted)s) weighted GROUP BY memory_id""",
        weighted=_weighted(counted, likeness, clocks),
    )


def worth_in_project(actor: Actor, memory_id: UUID, clocks: Clocks) -> Worth:
    """Returns a procedure's value from the outcomes in all the scopes that the actor can see."""
    reached = [sql(f"{name} = %s", value) for name, value in actor.fixed_ids.items()]
    return worths(all_of([_recent(actor, clocks), *reached]), [memory_id], clocks)[memory_id]


def worths(counted: Sql, memory_ids: Collection[UUID], clocks: Clocks) -> dict[UUID, Worth]:
    """Returns the running value of each of these procedures, whatever the query was that recalled it."""
    ids = list(memory_ids)
    about = sql(
        "signal = 'outcome' AND id IN (SELECT feedback_id FROM feedback_subject WHERE memory_id = ANY(%(ids)s))",
        ids=ids,
    )
    rows = sql(
        """SELECT memory_id, sum(weight * reward) / (sum(weight) + 1) AS value, count(*) AS outcomes
           FROM (%(weighted)s) weighted GROUP BY memory_id""",
        weighted=_weighted(all_of([counted, about]), Sql("1"), clocks),
    ).fetch()
    found = {id_: Worth(value=round(value, 3), outcomes=count) for id_, value, count in rows}
    return {id_: found.get(id_, Worth()) for id_ in ids}


def _recent(actor: Actor, clocks: Clocks) -> Sql:
    return sql(
        "realm_id = %(realm_id)s AND created_at > %(since)s", realm_id=actor.project_id, since=clocks.now - HORIZON
    )


def _weighted(counted: Sql, likeness: Sql, clocks: Clocks) -> Sql:
    """Selects a reward and a weight for each memory of each piece of feedback.

    The weight falls with the memory's position, since feedback on a whole recall is mostly about its first results.
    """
    # OFFSET 0 makes PostgreSQL work out each likeness only once.
    return sql(
        f"""SELECT memory_id, recall_id, %(reward)s AS reward,
                   likeness * power(0.5, greatest(date_part('epoch', %(now)s - created_at), 0) / %(half_life)s)
                       / (1 + place) AS weight
            FROM (
                SELECT id, recall_id, signal, reward, created_at, %(likeness)s AS likeness FROM (
                    SELECT * FROM feedback_feedback WHERE %(counted)s ORDER BY created_at DESC LIMIT {LATEST}
                ) latest OFFSET 0
            ) feedback JOIN feedback_subject ON feedback_id = feedback.id WHERE likeness > 0""",
        reward=_REWARD,
        now=clocks.now,
        half_life=HALF_LIFE.total_seconds(),
        likeness=likeness,
        counted=counted,
    )
