"""Finds the standing rules of a scope."""

from keepwell.core.actor import Actor
from keepwell.core.errors import Unprocessable
from keepwell.core.scope import Scope
from keepwell.core.sql import all_of, sql
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks
from keepwell.store.memories.models import Memory
from keepwell.store.memories.state import State

MOST_RULES = 1000


def standing_rules(actor: Actor, scope: Scope, clocks: Clocks, *, all_runs: bool = False) -> list[State]:
    """Returns every admin's rule that the scope sees. Neither a query nor its filters narrow these."""
    is_rule = all_of(
        [
            visibility.recallable(actor, scope, all_runs=all_runs),
            clocks.condition(IN_FORCE),
            visibility.not_overruled(actor, clocks),
            sql("namespace = 'policy' AND origin = 'admin'"),
        ]
    )
    rows = list(Memory.objects.filter(is_rule.condition).order_by("-shared", "created_at", "id")[: MOST_RULES + 1])
    if len(rows) > MOST_RULES:
        raise Unprocessable(f"This scope has more than {MOST_RULES:,} standing rules.", code="rules_exceed_budget")
    return [State.model_validate(row) for row in rows]
