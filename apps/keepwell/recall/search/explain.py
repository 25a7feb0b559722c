"""Says why a record was ranked where it was, or why it was not returned."""

from typing import Literal
from uuid import UUID

import numpy as np
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.core.sql import Sql, sql
from keepwell.recall.search import rescoring
from keepwell.recall.search.query import Search
from keepwell.recall.search.ranking import Ranking, rank
from keepwell.recall.search.results import Explanation
from keepwell.recall.search.visible_records import MEMORY, REF_TYPES, records_visible_to
from keepwell.store.memories import selectors, visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks, clocks_for
from keepwell.store.memories.models import CURRENT
from keepwell.store.memories.state import State

Stage = Literal["scope", "status", "overruled", "filters", "strategies", "min_score", "limit", "returned"]


class Whereabouts(BaseModel):
    stage: Stage
    """The first stage that dropped it, or `returned`."""
    detail: str
    rank: int | None = None
    score: float | None = None
    explain: Explanation | None = None


def explanation(ranking: Ranking, position: int) -> Explanation:
    """Explains the record at this position of the ranking, counted from 0."""
    assert ranking.signals
    candidate = ranking.order[position]
    record = ranking.records[position]
    positions = {name: np.flatnonzero(ranked == record) for name, ranked in ranking.signals.rankings.items()}
    features = {name: float(values[candidate]) for name, values in ranking.features.items() if values[candidate]}
    logit = float(ranking.logits[candidate])
    return Explanation(
        ranks={name: int(found[0]) + 1 for name, found in positions.items() if len(found)},
        features={name: round(value, 3) for name, value in features.items()},
        contributions={name: round(value * rescoring.WEIGHTS[name], 3) for name, value in features.items()},
        rerank=None if np.isnan(logit) else round(logit, 3),
        feedback=round(float(ranking.feedback_factors[position]), 3),
    )


def why_not(actor: Actor, request: Search, memory_id: UUID) -> Whereabouts:
    """Returns the stage at which the search drops the memory.

    A memory that the key may not read is not found, exactly as one that does not exist.
    """
    clocks = clocks_for(actor, request)
    visible = records_visible_to(actor, request, clocks)
    rows = selectors.readable(actor).filter(id=memory_id)
    current = rows.filter(CURRENT).first()
    if current is None:
        raise NotFound("There is no such memory.")
    checks: list[tuple[Stage, Sql, str]] = [
        ("scope", visible.scope, "It carries an id that this search does not name."),
        ("status", clocks.condition(IN_FORCE), _why_not_in_force(State.model_validate(current), clocks)),
        ("overruled", visibility.not_overruled(actor, clocks), "An admin's shared memory has the same key."),
        ("filters", visible.memories.wanted, "The filters, or `include`, leave it out."),
    ]
    for stage, condition, detail in checks:
        rows = rows.filter(sql("(%s)", condition).condition)
        if not rows.exists():
            return Whereabouts(stage=stage, detail=detail)
    ranking = rank(actor, request, clocks)
    positions = np.flatnonzero(ranking.refs == rows[0].row * REF_TYPES + MEMORY)
    if not len(positions):
        return Whereabouts(stage="strategies", detail="No strategy ranked it high enough to be a candidate.")
    position = int(positions[0])
    score = float(ranking.scores[position])
    stage, detail = _final_stage(request, position, score)
    return Whereabouts(
        stage=stage, detail=detail, rank=position + 1, score=score, explain=explanation(ranking, position)
    )


def _why_not_in_force(state: State, clocks: Clocks) -> str:
    if clocks.known_at and clocks.known_at < state.created_at:
        return "The store did not have it yet at `known_at`."
    if clocks.as_of and clocks.as_of < state.valid_from:
        return "It was not true yet at `as_of`."
    status = clocks.status(state)
    return "It did not hold by these clocks." if status in IN_FORCE else f"It is {status}."


def _final_stage(request: Search, position: int, score: float) -> tuple[Stage, str]:
    if score < request.min_score:
        return "min_score", f"Its score is below {request.min_score}."
    if position >= request.limit:
        return "limit", f"It is number {position + 1}, and the limit is {request.limit}."
    return "returned", "This search returns it."
