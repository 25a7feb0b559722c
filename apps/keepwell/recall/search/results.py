"""Reads ranked records, as callers see them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from keepwell.core.actor import Actor
from keepwell.core.sql import Sql, joined, sql
from keepwell.core.times import in_offset
from keepwell.recall.search.pool import CHUNK, MEMORY, MESSAGE, REF_TYPES
from keepwell.recall.search.ranking import Ranking
from keepwell.recall.search.rerank import best_texts
from keepwell.store.memories import shown
from keepwell.store.memories.clocks import Clocks
from keepwell.writing.conversations.selectors import ShownMessage
from keepwell.writing.documents.selectors import ShownChunk, readable_chunks


class Explanation(BaseModel):
    ranks: dict[str, int]
    """Its place with each strategy that found it."""
    features: dict[str, float]
    contributions: dict[str, float]
    """Each feature times its weight."""
    rerank: float | None
    """The cross-encoder's logit, if it read this."""
    feedback: float = 1
    """What recorded feedback multiplied its score by."""


class Scored(BaseModel):
    score: float = 0
    explain: Explanation | None = Field(None, exclude_if=lambda explanation: explanation is None)


class MemoryResult(shown.Memory, Scored):
    type: Literal["memory"] = "memory"


class MessageResult(ShownMessage, Scored):
    type: Literal["message"] = "message"
    sources: list[shown.Source]


class ChunkResult(ShownChunk, Scored):
    type: Literal["chunk"] = "chunk"


Result = MemoryResult | MessageResult | ChunkResult


def _columns(shape: type[BaseModel], *computed: str) -> Sql:
    blankable = {"user_id", "agent_id", "run_id", "shared", "key", "name"}
    names = [name for name in shape.model_fields if name not in computed]
    return Sql(", ".join(f"nullif({name}, '') AS {name}" if name in blankable else name for name in names))


# PostgreSQL writes the JSON and pydantic reads it, which is several times quicker than going through model instances.
_MEMORIES = f"""
SELECT row * {REF_TYPES} + {MEMORY}, 0, (SELECT to_json(r)::text FROM (
    SELECT {_columns(shown.Memory, "status").text}, CASE WHEN %s THEN 'stale' ELSE 'active' END AS status
) r) FROM memories_memory WHERE realm_id IN (%s, %s) AND row = ANY(%s::bigint[]) AND NOT hidden"""
_MESSAGES = f"""
SELECT row * {REF_TYPES} + {MESSAGE}, offset_seconds, (SELECT to_json(r)::text FROM (
    SELECT {_columns(ShownMessage, "timestamp").text}, said_at AS timestamp,
           json_build_array(json_build_object('type', 'message', 'id', id, 'conversation_id', conversation_id)) sources
) r) FROM conversations_message WHERE realm_id IN (%s, %s) AND row = ANY(%s::bigint[]) AND hidden_by = '{{}}'"""


def read_results(actor: Actor, refs: Sequence[int], clocks: Clocks) -> dict[int, Result]:
    """One that was deleted since it was ranked is left out."""
    memories, messages = ([ref // REF_TYPES for ref in refs if ref % REF_TYPES == kind] for kind in (MEMORY, MESSAGE))
    results: dict[int, Result] = {}
    selects = [sql(_MEMORIES, clocks.stale, *actor.realms, memories)] if memories else []
    selects += [sql(_MESSAGES, *actor.realms, messages)] if messages else []
    for ref, offset, text in joined(" UNION ALL ", selects).fetch() if selects else []:
        if ref % REF_TYPES == MEMORY:
            results[ref] = MemoryResult.model_validate_json(text)
        else:
            results[ref] = message = MessageResult.model_validate_json(text)
            message.timestamp = in_offset(message.timestamp, offset)
    if chunks := [ref // REF_TYPES for ref in refs if ref % REF_TYPES == CHUNK]:
        results |= {one.row * REF_TYPES + CHUNK: ChunkResult.of(one) for one in readable_chunks(actor, row=chunks)}
    return results


def quotations(ranking: Ranking, refs: Sequence[int]) -> dict[int, str]:
    """The part of each record that matched best."""
    if not refs or ranking.signals is None:
        return {}
    corpus = ranking.field.corpus
    records = np.flatnonzero(np.isin(corpus.records["ref"], refs))
    return dict(zip(corpus.records["ref"][records].tolist(), best_texts(corpus, ranking.signals, records), strict=True))
