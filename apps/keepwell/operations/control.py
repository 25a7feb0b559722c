"""What callers do with operations: start, read, wait, cancel and retry."""

import threading
import time
from collections.abc import Mapping
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from keepwell.core.actor import Actor, Role
from keepwell.core.database import give_back_connection
from keepwell.core.errors import Conflict, NotFound
from keepwell.core.queues import queue_of, stopping
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.core.tracing import current_trace
from keepwell.operations import fair_queue, runner, tasks
from keepwell.operations.models import ERASURE, OPEN, Operation

# A waiting request holds a server thread and counts towards MAX_REQUESTS. Past this many, a request does not wait.
_waiting_requests = threading.BoundedSemaphore(min(40, settings.MAX_REQUESTS // 2))


def start(
    actor: Actor,
    *,
    kind: str,
    scope: Scope,
    payload: JsonObject,
    operation_id: UUID | None = None,
    redactions: Mapping[str, int] | None = None,
) -> Operation:
    """Creates a pending operation, which is sent to the broker once the transaction commits."""
    now = timezone.now()
    operation = Operation.objects.create(
        **scope_columns(actor.project_id, scope),
        id=operation_id or uuid4(),
        kind=kind,
        queue=queue_of(kind),
        redactions=dict(redactions or {}),
        actor=runner.ACTOR.dump_python(actor, mode="json"),
        request_id=current_trace().request_id,
        payload=payload,
        last_attempt=runner.ATTEMPTS,
        free_at=now,
        resend_at=now + fair_queue.RESEND_AFTER,
        turn=Operation.QueueState.WAITING,
    )
    transaction.on_commit(lambda: tasks.send_next(actor.workspace_id))
    return operation


def record(actor: Actor, *, kind: str, scope: Scope, result: JsonObject) -> Operation:
    """Stores a finished operation for work that a request did itself, so that the caller can look it up by its id."""
    now = timezone.now()
    return Operation.objects.create(
        **scope_columns(actor.project_id, scope),
        id=actor.operation_id or uuid4(),
        kind=kind,
        status=Operation.Status.SUCCEEDED,
        redactions={},
        actor=runner.ACTOR.dump_python(actor, mode="json"),
        payload={},
        result=result,
        attempts=1,
        last_attempt=1,
        free_at=now,
        finished_at=now,
    )


def reachable(actor: Actor) -> QuerySet[Operation]:
    """Returns the operations that the actor may read."""
    operations = Operation.objects.filter(realm_id=actor.project_id)
    if actor.bound.ids:
        # An erasure carries no ids, even if a bound key started it.
        operations = operations.filter(Q(**actor.fixed_ids) | Q(kind=ERASURE, actor__key_id=str(actor.key_id)))
    # Results quote memories of any namespace, so a key limited to some sees only its own operations.
    return operations.filter(actor__key_id=str(actor.key_id)) if actor.namespaces else operations


def get(actor: Actor, operation_id: UUID, *, wait: float = 0) -> Operation:
    operations = reachable(actor).filter(id=operation_id)
    if wait and _waiting_requests.acquire(blocking=False):
        try:
            _wait_until_ended(operations, time.monotonic() + wait)
        finally:
            _waiting_requests.release()
    operation = operations.defer("payload").first()
    if operation is None:
        raise NotFound("There is no such operation.")
    return operation


def cancel(actor: Actor, operation_id: UUID) -> Operation:
    unfinished = _controllable(actor, operation_id).filter(status__in=OPEN)
    if unfinished.filter(kind=ERASURE).exists():
        raise Conflict("An erasure cannot be cancelled: it would be left half done.", code="not_cancellable")
    runner.conclude(unfinished, Operation.Status.CANCELLED)
    operation = get(actor, operation_id)
    if operation.status != Operation.Status.CANCELLED:
        raise Conflict(f"This operation has already {operation.status}.", code="operation_ended")
    return operation


@transaction.atomic
def retry(actor: Actor, operation_id: UUID) -> Operation:
    now = timezone.now()
    stopped = _controllable(actor, operation_id).filter(
        status__in=[Operation.Status.FAILED, Operation.Status.CANCELLED]
    )
    updated = stopped.update(
        status=Operation.Status.PENDING,
        last_attempt=F("attempts") + runner.ATTEMPTS,
        free_at=now,
        resend_at=now + fair_queue.RESEND_AFTER,
        turn=Operation.QueueState.WAITING,
        error=None,
        finished_at=None,
    )
    if not updated:
        raise Conflict("Only a failed or cancelled operation can be retried.", code="operation_not_stopped")
    transaction.on_commit(lambda: tasks.send_next(actor.workspace_id))
    return get(actor, operation_id)


def _controllable(actor: Actor, operation_id: UUID) -> QuerySet[Operation]:
    """Returns a query for the operation if the actor may cancel or retry it.

    An operation runs with the rights of whoever started it, so this needs the same role.
    """
    actor.require(Role(get(actor, operation_id).actor["role"]), "Cancelling or retrying this operation")
    return reachable(actor).filter(id=operation_id)


def _wait_until_ended(operations: QuerySet[Operation], deadline: float) -> None:
    pause = 0.01
    while operations.filter(status__in=OPEN).exists():
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0:
            return
        give_back_connection()
        if stopping.wait(min(pause, seconds_left)):
            return
        pause = min(pause * 1.3, 0.25)
