"""Logs recalls, and replays them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID, uuid4

import orjson
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BaseModel

from keepwell.conversations.models import Message
from keepwell.conversations.selectors import ShownMessage
from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.documents.selectors import ShownChunk, readable_chunks
from keepwell.feedback import records, sketches
from keepwell.feedback.sketches import Sketch
from keepwell.memories import selectors, shown, visibility
from keepwell.memories.clocks import Clocks, clocks_for
from keepwell.memories.models import CURRENT
from keepwell.memories.state import State
from keepwell.projects.settings import Settings
from keepwell.recall import latency
from keepwell.recall.models import LoggedRecall
from keepwell.recall.pool import REF_TYPES
from keepwell.recall.query import Search
from keepwell.recall.results import ChunkResult, MemoryResult, Result
from keepwell.tenants.tasks import in_every_workspace, scheduled

Kind = Literal["search", "context"]
Noted = list[object]
_BOOKKEEPING = {"version", "updated_at", "sightings", "evidence_count", "last_verified_at", "sources", "closed"}


class Replayed(BaseModel):
    type: Literal["memory", "message", "chunk"]
    id: str
    score: float
    then: shown.Memory | ShownMessage | ShownChunk | None
    """As the agent saw it. Null if it has been deleted since."""
    now: shown.Memory | None = None
    """If the memory has changed since."""
    changed: list[str] = []


class Summary(shown.Owned):
    id: UUID
    kind: Kind
    key_id: UUID | None
    as_of: datetime | None
    known_at: datetime | None
    created_at: datetime


class Replay(Summary):
    results: list[Replayed]


def of_memory(memory: shown.Memory, score: float) -> Noted:
    """By its id and the time of its revision, which outlast a rebuild."""
    return ["memory", memory.id, round(score, 4), memory.updated_at]


def of_result(ref: int, result: Result) -> Noted:
    if isinstance(result, MemoryResult):
        return of_memory(result, result.score)
    return [result.type, result.id if isinstance(result, ChunkResult) else ref // REF_TYPES, round(result.score, 4)]


def record(
    actor: Actor,
    asked: Search,
    clocks: Clocks,
    noted: Sequence[Noted],
    settings: Settings,
    kind: Kind = "search",
    *,
    degraded: bool,
    query: Sketch | None,
) -> UUID:
    """The recall began when its clocks were read."""
    recall_id = uuid4()
    if not settings.recall_log_days:
        return recall_id
    scope = actor.scope_to_read(asked.scope)
    # A search does not wait for the disk; a crash may lose the last moment's log.
    sql(
        """INSERT INTO recall_loggedrecall (id, realm_id, scope_digest, user_id, agent_id, run_id, shared, key_id, kind,
                                            as_of, known_at, results, milliseconds, degraded, created_at, keep_until,
                                            space_id, sketch)
           VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
           RETURNING set_config('synchronous_commit', 'off', true)""",
        *(recall_id, actor.project_id, scope.digest(actor.project_id), *vars(scope).values(), actor.key_id, kind),
        *(clocks.as_of, clocks.known_at, orjson.dumps(noted).decode()),
        *((timezone.now() - clocks.now) / timedelta(milliseconds=1), degraded),
        *(clocks.now, clocks.now + timedelta(days=settings.recall_log_days)),
        *sketches.columns(query).values(),
    ).fetch()
    return recall_id


def recalls(actor: Actor, scope: Scope = Scope()) -> QuerySet[LoggedRecall]:
    rows = LoggedRecall.objects.filter(
        realm_id=actor.project_id, keep_until__gt=timezone.now(), **actor.stamp(scope).ids
    )
    rows = rows.filter(shared=scope.shared) if scope.shared else rows
    # Another key's recall names memories of any namespace.
    return rows.filter(key_id=actor.key_id) if actor.namespaces else rows


def summary(row: LoggedRecall) -> Summary:
    return Summary.model_validate(vars(row) | shown.owner(row.scope))


def get_recall(actor: Actor, recall_id: UUID) -> LoggedRecall:
    logged = recalls(actor).filter(id=recall_id).first()
    if logged is None:
        raise NotFound("There is no such recall, or it is no longer kept.")
    return logged


def replay(actor: Actor, recall_id: UUID) -> Replay:
    logged = get_recall(actor, recall_id)
    revisions = {UUID(one[1]): datetime.fromisoformat(one[3]) for one in logged.results if one[0] == "memory"}
    rows = selectors.readable(actor).filter(id__in=revisions, hidden=False)
    seen = rows.filter(known_from__in=revisions.values()).order_by("row")
    then = {row.id: State.model_validate(row) for row in seen if row.known_from == revisions[row.id]}
    now = {row.id: State.model_validate(row) for row in rows.filter(CURRENT)}
    readable = Message.objects.filter(visibility.readable(actor).condition)
    messages = readable.in_bulk([one[1] for one in logged.results if one[0] == "message"])
    cited = [one[1] for one in logged.results if one[0] == "chunk"]
    chunks = {str(chunk.id): chunk for chunk in readable_chunks(actor, id=cited)}
    today = clocks_for(actor)
    that_day = Clocks(logged.as_of, logged.known_at, today.stale_after, logged.created_at)
    results = []
    for type_, id_, score, *_ in logged.results:
        if type_ == "memory":
            results.append(_memory(id_, score, then.get(UUID(id_)), now.get(UUID(id_)), (that_day, today)))
        elif chunk := chunks.get(id_):
            changed = ["replaced"] if chunk.version.retired_at and chunk.version.retired_at > logged.created_at else []
            results.append(Replayed(type=type_, id=id_, score=score, then=ShownChunk.of(chunk), changed=changed))
        elif message := messages.get(id_):
            results.append(Replayed(type=type_, id=message.id, score=score, then=ShownMessage.of(message)))
        else:
            results.append(Replayed(type=type_, id="", score=score, then=None, changed=["deleted"]))
    return Replay(**dict(summary(logged)), results=results)


@scheduled("keepwell.forget_recalls", every=3600)
def forget_recalls() -> None:
    in_every_workspace(forget_old_recalls)


def forget_old_recalls(workspace_id: UUID) -> None:
    latency.count_hours(workspace_id)
    LoggedRecall.objects.filter(keep_until__lte=timezone.now()).delete()
    records.forget_sketches()


def _memory(id_: str, score: float, then: State | None, now: State | None, clocks: tuple[Clocks, Clocks]) -> Replayed:
    if then is None or now is None:
        return Replayed(type="memory", id=id_, score=score, then=None, changed=["deleted"])
    before, after = shown.Memory.of(then, clocks[0]), shown.Memory.of(now, clocks[1])
    changed = [name for name in now.differences(then) if name not in _BOOKKEEPING] + ["status"] * (
        before.status != after.status
    )
    return Replayed(type="memory", id=id_, score=score, then=before, now=after if changed else None, changed=changed)
