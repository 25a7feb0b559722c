"""Reads ranked records from the database, in the shapes that callers see."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from keepwell.core.actor import Actor
from keepwell.core.sql import Sql, joined, sql
from keepwell.core.times import in_offset
from keepwell.recall.search.ranking import Ranking
from keepwell.recall.search.rerank import best_texts
from keepwell.recall.search.visible_records import CHUNK, MEMORY, MESSAGE, REF_TYPES, ref_sql
from keepwell.store.memories import shown
from keepwell.store.memories.clocks import Clocks
from keepwell.writing.conversations.selectors import ShownMessage
from keepwell.writing.documents.selectors import ShownChunk, readable_chunks


class Explanation(BaseModel):
    ranks: dict[str, int]
    """The record's rank with each strategy that found it."""
    features: dict[str, float]
    contributions: dict[str, float]
    """Each feature times its weight."""
    rerank: float | None
    """The cross-encoder's logit, if the record was reranked."""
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
    """Returns a select list of the shape's fields, without those that the query computes itself."""
    blankable = {"user_id", "agent_id", "run_id", "shared", "key", "name"}
    names = [name for name in shape.model_fields if name not in computed]
    return Sql(", ".join(f"nullif({name}, '') AS {name}" if name in blankable else name for name in names))


# PostgreSQL writes the JSON and pydantic reads it, which is several times quicker than going through model instances.
_MEMORIES = f"""
SELECT %(ref)s AS ref, 0 AS offset_seconds, (SELECT to_json(shown)::text FROM (
    SELECT {_columns(shown.Memory, "status").text}, %(status)s AS status
) shown) AS body
FROM memories_memory
WHERE realm_id IN (%(project_id)s, %(workspace_id)s) AND row = ANY(%(rows)s::bigint[]) AND NOT hidden"""
_MESSAGES = f"""
SELECT %(ref)s AS ref, offset_seconds, (SELECT to_json(shown)::text FROM (
    SELECT {_columns(ShownMessage, "timestamp").text}, said_at AS timestamp,
        json_build_array(json_build_object('type', 'message', 'id', id, 'conversation_id', conversation_id)) AS sources
) shown) AS body
FROM conversations_message
WHERE realm_id IN (%(project_id)s, %(workspace_id)s) AND row = ANY(%(rows)s::bigint[]) AND hidden_by = '{{}}'"""


def read_results(actor: Actor, refs: Sequence[int], clocks: Clocks) -> dict[int, Result]:
    """Returns the records, keyed by ref. A record that was deleted since it was ranked is left out."""
    realms = {"project_id": actor.project_id, "workspace_id": actor.workspace_id}
    selects = []
    if memory_rows := _row_numbers(MEMORY, refs):
        selects.append(sql(_MEMORIES, ref=ref_sql(MEMORY), status=clocks.status_sql, rows=memory_rows, **realms))
    if message_rows := _row_numbers(MESSAGE, refs):
        selects.append(sql(_MESSAGES, ref=ref_sql(MESSAGE), rows=message_rows, **realms))
    rows = joined(" UNION ALL ", selects).fetch() if selects else []

    results: dict[int, Result] = {}
    for ref, offset_seconds, body in rows:
        if ref % REF_TYPES == MEMORY:
            results[ref] = MemoryResult.model_validate_json(body)
        else:
            message = MessageResult.model_validate_json(body)
            message.timestamp = in_offset(message.timestamp, offset_seconds)
            results[ref] = message
    if chunk_rows := _row_numbers(CHUNK, refs):
        for chunk in readable_chunks(actor, row=chunk_rows):
            results[chunk.row * REF_TYPES + CHUNK] = ChunkResult.of(chunk)
    return results


def _row_numbers(ref_type: int, refs: Sequence[int]) -> list[int]:
    return [ref // REF_TYPES for ref in refs if ref % REF_TYPES == ref_type]


def quotations(ranking: Ranking, refs: Sequence[int]) -> dict[int, str]:
    """Returns the text of each record's best matching passage, keyed by ref."""
    if not refs or ranking.signals is None:
        return {}
    corpus = ranking.search_set.corpus
    records = np.flatnonzero(np.isin(corpus.records["ref"], refs))
    return dict(zip(corpus.records["ref"][records].tolist(), best_texts(corpus, ranking.signals, records), strict=True))
