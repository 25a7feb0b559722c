"""Runs one attempt at an operation, so that it takes effect exactly once.

An attempt claims the row with a lease and a number. It does its slow work outside any transaction, then commits
its effect together with "succeeded", but only if the row still has its number.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from importlib import import_module
from typing import Any
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import module_has_submodule
from pydantic import TypeAdapter

from keepwell.core import metrics
from keepwell.core.actor import Actor
from keepwell.core.errors import KeepwellError, Unavailable
from keepwell.core.shapes import JsonObject
from keepwell.core.tracing import Trace, traced
from keepwell.operations.models import OPEN, Operation
from keepwell.operations.webhook_outbox import Event, emit
from keepwell.workspaces.tenants.context import in_workspace

logger = logging.getLogger(__name__)

ATTEMPTS = 4
FIRST_BACKOFF = timedelta(seconds=1)
ACTOR = TypeAdapter(Actor)


@dataclass(frozen=True)
class Job:
    """What a handler is given for one attempt at an operation."""

    operation_id: UUID
    actor: Actor
    payload: JsonObject
    dropped: threading.Event
    """This is set once the attempt has lost its claim, because the operation was cancelled or its lease ran out."""
    claim: QuerySet[Operation]
    """A query that finds the operation's row only while this attempt holds the claim."""
    progress: JsonObject | None = None
    """What the operation last reported, if it has run before."""

    @contextmanager
    def step(self) -> Iterator[None]:
        """Opens a transaction for an early effect, which must be safe to repeat. It raises if the claim is lost."""
        with transaction.atomic():
            if not self.claim.select_for_update().exists():
                raise _Dropped
            yield

    def report(self, stage: str, done: int, total: int) -> None:
        self.claim.update(progress={"stage": stage, "done": done, "total": total})

    def checkpoint(self) -> None:
        """Call between slow steps, so that a cancelled operation stops using the worker."""
        if self.dropped.is_set():
            raise _Dropped


Commit = Callable[[], JsonObject]
Handler = Callable[[Job], Commit]
"""A handler does the slow work, and returns a function that writes the effect and returns the result."""


class Postponed(Exception):
    """Raised by a handler that cannot go on just now. It runs again soon, and has used up no attempt."""


class _Dropped(Exception):
    """The attempt has lost its claim, and must stop without any effect."""


@cache
def handlers() -> dict[str, Handler]:
    """The handler of each kind of operation, from the table `OPERATIONS` in each app's `tasks.py`."""
    found: dict[str, Handler] = {}
    for app in apps.get_app_configs():
        if module_has_submodule(app.module, "tasks"):
            found |= getattr(import_module(f"{app.name}.tasks"), "OPERATIONS", {})
    return found


def attempt(operation_id: UUID) -> None:
    operation = claim(operation_id)
    if operation is not None:
        carry_out(operation)


@transaction.atomic
def claim(operation_id: UUID) -> Operation | None:
    """Takes the lease for a new attempt, or returns None if the operation cannot run now."""
    now = timezone.now()
    claimable = Operation.objects.filter(id=operation_id, status__in=OPEN, free_at__lte=now)
    operation = claimable.select_for_update(skip_locked=True).first()
    if operation is None:
        return None
    if operation.attempts >= operation.last_attempt:
        error = {"code": "worker_lost", "detail": "The worker stopped during the last attempt at this operation."}
        conclude(claimable, Operation.Status.FAILED, error=error)
        return None
    operation.attempts += 1
    claimable.update(status=Operation.Status.RUNNING, attempts=operation.attempts, **_lease_columns())
    return operation


def carry_out(operation: Operation) -> None:
    """Runs the attempt at a claimed operation, and logs how it went."""
    actor = replace(ACTOR.validate_python(operation.actor), operation_id=operation.id)
    with traced(Trace(operation.request_id, actor.workspace_id, operation.id)):
        started = time.perf_counter()
        outcome = _run_handler(operation, actor)
        seconds = time.perf_counter() - started
        metrics.OPERATION_SECONDS.labels(operation.kind, outcome).observe(seconds)
        fields = {"kind": operation.kind, "attempt": operation.attempts, "outcome": outcome}
        logger.info("Operation", extra={"fields": fields | {"duration_ms": round(seconds * 1000, 1)}})


def _run_handler(operation: Operation, actor: Actor) -> str:
    """Runs the handler and commits its effect or its failure. Returns the outcome, for metrics and the log."""
    try:
        with _heartbeat(actor.workspace_id, operation) as dropped:
            job = Job(operation.id, actor, operation.payload, dropped, _claimed_row(operation), operation.progress)
            commit = handlers()[operation.kind](job)
        with transaction.atomic():
            if not _claimed_row(operation).select_for_update().exists():
                raise _Dropped
            conclude(_claimed_row(operation), Operation.Status.SUCCEEDED, result=commit(), error=None)
        return "succeeded"
    except _Dropped:
        return "dropped"
    except Postponed:
        now = timezone.now()
        _claimed_row(operation).update(
            status=Operation.Status.PENDING, attempts=operation.attempts - 1, free_at=now, resend_at=now
        )
        return "postponed"
    except KeepwellError as error:
        _fail(operation, error, may_retry=isinstance(error, Unavailable))
        return "unavailable" if isinstance(error, Unavailable) else "refused"
    except Exception:
        logger.exception("Operation %s failed", operation.id)
        _fail(
            operation,
            KeepwellError("An internal error stopped this operation; the worker's log has it."),
            may_retry=True,
        )
        return "error"


@transaction.atomic(savepoint=False)
def conclude(row: QuerySet[Operation], status: str, **outcome: Any) -> None:
    """Ends an operation, if the query still finds it, and emits its webhook event."""
    operation = row.select_for_update().defer("payload", "result").first()
    if operation is None:
        return
    end(row, status, **outcome)
    if status == Operation.Status.FAILED:
        metrics.OPERATIONS_FAILED.labels(operation.kind).inc()
    # The event has neither the result nor the error's detail, which may quote something that is deleted meanwhile.
    code = (outcome.get("error") or {}).get("code")
    data = {"operation_id": str(operation.id), "kind": operation.kind, "status": status, "error_code": code}
    emit(operation.realm_id, Event(f"operation.{status}", data, operation.scope))


def end(operations: QuerySet[Operation], status: str, **outcome: Any) -> int:
    """Ends the operations, without any event."""
    return operations.update(status=status, resend_at=None, turn="", finished_at=timezone.now(), **outcome)


def _fail(operation: Operation, error: KeepwellError, *, may_retry: bool) -> None:
    described = {"code": error.code, "detail": error.detail}
    attempts_left = operation.last_attempt - operation.attempts
    if may_retry and attempts_left:
        due = timezone.now() + FIRST_BACKOFF * 3 ** (ATTEMPTS - 1 - attempts_left)
        _claimed_row(operation).update(status=Operation.Status.PENDING, error=described, free_at=due, resend_at=due)
    else:
        conclude(_claimed_row(operation), Operation.Status.FAILED, error=described)


def _claimed_row(operation: Operation) -> QuerySet[Operation]:
    return Operation.objects.filter(id=operation.id, status=Operation.Status.RUNNING, attempts=operation.attempts)


def _lease_columns() -> dict[str, Any]:
    until = timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
    return {"free_at": until, "resend_at": until, "turn": ""}


@contextmanager
def _heartbeat(workspace_id: UUID, operation: Operation) -> Iterator[threading.Event]:
    """Renews the lease while the block runs. The event is set once the attempt has lost its claim."""
    done = threading.Event()
    dropped = threading.Event()

    def renew() -> None:
        while not done.wait(settings.LEASE_SECONDS / 4):
            try:
                with in_workspace(workspace_id):
                    if not _claimed_row(operation).update(**_lease_columns()):
                        dropped.set()
            except DatabaseError:
                logger.warning("Could not renew the lease of operation %s", operation.id)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield dropped
    finally:
        done.set()
