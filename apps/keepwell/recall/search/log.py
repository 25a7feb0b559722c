"""Logs recalls, and forgets them when their time is up."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID, uuid4

import orjson
from django.db.models import QuerySet
from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.recall.search import latency
from keepwell.recall.search.models import LoggedRecall
from keepwell.recall.search.pool import REF_TYPES
from keepwell.recall.search.query import Search
from keepwell.recall.search.results import ChunkResult, MemoryResult, Result
from keepwell.store.memories import shown
from keepwell.store.memories.clocks import Clocks
from keepwell.workspaces.projects.settings import Settings
from keepwell.writing.feedback import records, sketches
from keepwell.writing.feedback.sketches import Sketch

Kind = Literal["search", "context"]
Noted = list[object]


class RecallSummary(shown.Owned):
    id: UUID
    kind: Kind
    key_id: UUID | None
    as_of: datetime | None
    known_at: datetime | None
    created_at: datetime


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
        realm_id=actor.project_id, keep_until__gt=timezone.now(), **actor.ids_to_match(scope)
    )
    rows = rows.filter(shared=scope.shared) if scope.shared else rows
    # Another key's recall names memories of any namespace.
    return rows.filter(key_id=actor.key_id) if actor.namespaces else rows


def summary(row: LoggedRecall) -> RecallSummary:
    return RecallSummary.model_validate(vars(row) | shown.owner(row.scope))


def get_recall(actor: Actor, recall_id: UUID) -> LoggedRecall:
    logged = recalls(actor).filter(id=recall_id).first()
    if logged is None:
        raise NotFound("There is no such recall, or it is no longer kept.")
    return logged


def forget_old_recalls(workspace_id: UUID) -> None:
    latency.count_hours(workspace_id)
    LoggedRecall.objects.filter(keep_until__lte=timezone.now()).delete()
    records.forget_sketches()
