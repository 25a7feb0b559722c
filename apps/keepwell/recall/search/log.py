"""Logs each recall (a search or a context request) with what it returned, and deletes the expired ones."""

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
from keepwell.recall.search.query import Search
from keepwell.recall.search.results import ChunkResult, MemoryResult, Result
from keepwell.recall.search.visible_records import REF_TYPES
from keepwell.store.memories import shown
from keepwell.store.memories.clocks import Clocks
from keepwell.workspaces.projects.settings import Settings
from keepwell.writing.feedback import records, sketches
from keepwell.writing.feedback.sketches import Sketch

Kind = Literal["search", "context"]
LoggedResult = list[object]
"""A result as the log stores it: its type, its id, its score and, for a memory, the time of its revision."""


class RecallSummary(shown.Owned):
    id: UUID
    kind: Kind
    key_id: UUID | None
    as_of: datetime | None
    known_at: datetime | None
    created_at: datetime


def of_memory(memory: shown.Memory, score: float) -> LoggedResult:
    """Identifies the memory by its id and the time of its revision. Unlike its row number, these survive a rebuild."""
    return ["memory", memory.id, round(score, 4), memory.updated_at]


def of_result(ref: int, result: Result) -> LoggedResult:
    if isinstance(result, MemoryResult):
        return of_memory(result, result.score)
    return [result.type, result.id if isinstance(result, ChunkResult) else ref // REF_TYPES, round(result.score, 4)]


def record(
    actor: Actor,
    request: Search,
    clocks: Clocks,
    results: Sequence[LoggedResult],
    settings: Settings,
    kind: Kind = "search",
    *,
    degraded: bool,
    query: Sketch | None,
) -> UUID:
    """Logs a recall and returns its id. The recall is taken to have begun at `clocks.now`."""
    recall_id = uuid4()
    if not settings.recall_log_days:
        return recall_id
    scope = actor.scope_to_read(request.scope)
    # A search does not wait for the disk; a crash may lose the last moment's log.
    sql(
        """INSERT INTO recall_loggedrecall (
               id, realm_id, scope_digest, user_id, agent_id, run_id, shared,
               key_id, kind, as_of, known_at, results, milliseconds, degraded,
               created_at, keep_until, space_id, sketch
           ) VALUES (
               %(id)s, %(realm_id)s, %(scope_digest)s, %(user_id)s, %(agent_id)s, %(run_id)s, %(shared)s,
               %(key_id)s, %(kind)s, %(as_of)s, %(known_at)s, %(results)s, %(milliseconds)s, %(degraded)s,
               %(created_at)s, %(keep_until)s, %(space_id)s, %(sketch)s
           ) RETURNING set_config('synchronous_commit', 'off', true)""",
        id=recall_id,
        realm_id=actor.project_id,
        scope_digest=scope.digest(actor.project_id),
        user_id=scope.user_id,
        agent_id=scope.agent_id,
        run_id=scope.run_id,
        shared=scope.shared,
        key_id=actor.key_id,
        kind=kind,
        as_of=clocks.as_of,
        known_at=clocks.known_at,
        results=orjson.dumps(results).decode(),
        milliseconds=(timezone.now() - clocks.now) / timedelta(milliseconds=1),
        degraded=degraded,
        created_at=clocks.now,
        keep_until=clocks.now + timedelta(days=settings.recall_log_days),
        **sketches.columns(query),
    ).fetch()
    return recall_id


def recalls(actor: Actor, scope: Scope = Scope()) -> QuerySet[LoggedRecall]:
    rows = LoggedRecall.objects.filter(
        realm_id=actor.project_id, keep_until__gt=timezone.now(), **actor.ids_to_match(scope)
    )
    rows = rows.filter(shared=scope.shared) if scope.shared else rows
    # Another key's recall may name memories of any namespace, so a key that is limited to some sees only its own.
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
