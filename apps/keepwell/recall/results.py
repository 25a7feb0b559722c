"""Turns ranked candidates into what callers see."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from keepwell.conversations.models import Message
from keepwell.conversations.selectors import ShownMessage, source_of
from keepwell.core.actor import Actor
from keepwell.core.shapes import JsonObject
from keepwell.memories import shown
from keepwell.memories.clocks import Clocks, Status
from keepwell.memories.models import Memory
from keepwell.memories.state import State
from keepwell.recall.fusion import Candidate

STALE_WEIGHT = 0.7


class Scored(BaseModel):
    score: float
    explain: JsonObject | None = None


class MemoryResult(shown.Memory, Scored):
    type: Literal["memory"] = "memory"


class MessageResult(ShownMessage, Scored):
    type: Literal["message"] = "message"
    sources: list[JsonObject]


Result = MemoryResult | MessageResult


def results_for(actor: Actor, candidates: Sequence[Candidate], clocks: Clocks, *, explain: bool) -> list[Result]:
    def rows(type_: str) -> list[int]:
        return [candidate.ref.row for candidate in candidates if candidate.ref.type == type_]

    memories = Memory.objects.filter(realm_id__in=actor.realms).in_bulk(rows("memory"))
    messages = Message.objects.filter(realm_id__in=actor.realms).defer("body").in_bulk(rows("message"))
    results: list[Result] = []
    for candidate in candidates:
        type_, row = candidate.ref
        explained = {"ranks": candidate.ranks} if explain else None
        if type_ == "memory" and row in memories:
            state = State.model_validate(memories[row])
            score = candidate.score * (STALE_WEIGHT if clocks.status(state) == Status.STALE else 1)
            results.append(MemoryResult.of(state, clocks, score=score, explain=explained))
        elif type_ == "message" and row in messages:
            sources = [source_of(messages[row])]
            results.append(MessageResult.of(messages[row], score=candidate.score, explain=explained, sources=sources))
    return sorted(results, key=lambda result: -result.score)
