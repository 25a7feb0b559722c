"""Shows a logged recall as the agent saw it, and what has changed since."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.recall.search import log
from keepwell.store.memories import selectors, shown, visibility
from keepwell.store.memories.clocks import Clocks, clocks_for
from keepwell.store.memories.models import CURRENT
from keepwell.store.memories.state import State
from keepwell.writing.conversations.models import UNHIDDEN, Message
from keepwell.writing.conversations.selectors import ShownMessage
from keepwell.writing.documents.selectors import ShownChunk, readable_chunks

_BOOKKEEPING = {"version", "updated_at", "sightings", "evidence_count", "last_verified_at", "sources", "closed"}


class Replayed(BaseModel):
    type: Literal["memory", "message", "chunk"]
    id: str
    score: float
    then: shown.Memory | ShownMessage | ShownChunk | None
    """The record as the agent saw it. Null if it has been deleted since."""
    now: shown.Memory | None = None
    """The memory as it is now, if it has changed since."""
    changed: list[str] = []


class Replay(log.RecallSummary):
    results: list[Replayed]


def replay(actor: Actor, recall_id: UUID) -> Replay:
    logged = log.get_recall(actor, recall_id)
    logged_memories = [result for result in logged.results if result[0] == "memory"]
    revisions = {UUID(id_): datetime.fromisoformat(updated_at) for _, id_, _, updated_at in logged_memories}
    rows = selectors.readable(actor).filter(id__in=revisions, hidden=False)
    revision_rows = rows.filter(known_from__in=revisions.values()).order_by("row")
    then = {row.id: State.model_validate(row) for row in revision_rows if row.known_from == revisions[row.id]}
    now = {row.id: State.model_validate(row) for row in rows.filter(CURRENT)}
    readable = Message.objects.filter(UNHIDDEN, visibility.readable(actor).condition)
    messages = readable.in_bulk([id_ for type_, id_, *_ in logged.results if type_ == "message"])
    chunk_ids = [id_ for type_, id_, *_ in logged.results if type_ == "chunk"]
    chunks = {str(chunk.id): chunk for chunk in readable_chunks(actor, id=chunk_ids)}
    clocks_now = clocks_for(actor)
    clocks_then = Clocks(logged.as_of, logged.known_at, clocks_now.stale_after, logged.created_at)
    results = []
    for type_, id_, score, *_ in logged.results:
        if type_ == "memory":
            results.append(_replay_memory(id_, score, then.get(UUID(id_)), now.get(UUID(id_)), clocks_then, clocks_now))
        elif chunk := chunks.get(id_):
            changed = ["replaced"] if chunk.version.retired_at and chunk.version.retired_at > logged.created_at else []
            results.append(Replayed(type=type_, id=id_, score=score, then=ShownChunk.of(chunk), changed=changed))
        elif message := messages.get(id_):
            results.append(Replayed(type=type_, id=message.id, score=score, then=ShownMessage.of(message)))
        else:
            results.append(Replayed(type=type_, id="", score=score, then=None, changed=["deleted"]))
    return Replay(**dict(log.summary(logged)), results=results)


def _replay_memory(
    id_: str, score: float, then: State | None, now: State | None, clocks_then: Clocks, clocks_now: Clocks
) -> Replayed:
    if then is None or now is None:
        return Replayed(type="memory", id=id_, score=score, then=None, changed=["deleted"])
    before = shown.Memory.of(then, clocks_then)
    after = shown.Memory.of(now, clocks_now)
    changed = [name for name in now.differences(then) if name not in _BOOKKEEPING]
    if before.status != after.status:
        changed.append("status")
    return Replayed(type="memory", id=id_, score=score, then=before, now=after if changed else None, changed=changed)
