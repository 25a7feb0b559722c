"""The Celery side of operations: sending their ids, resending those that went missing, and hourly tidying."""

import logging
from functools import partial
from uuid import UUID

from celery import shared_task
from celery.signals import worker_ready
from django.db import connection

from keepwell.core.queues import BULK, INTERACTIVE
from keepwell.operations import bulk_threads, fair_queue, runner
from keepwell.operations.idempotency import forget_old_replies
from keepwell.workspaces.projects import short_lived
from keepwell.workspaces.tenants.context import in_every_workspace, in_workspace, in_workspaces

logger = logging.getLogger(__name__)


@shared_task(name="keepwell.run_operation")
def run_operation(workspace_id: str, operation_id: str, queue: str = INTERACTIVE) -> None:
    if queue == BULK:
        bulk_threads.threads.run(operation_id, partial(_run, workspace_id, operation_id))
    else:
        _run(workspace_id, operation_id)


def route(name: str, arguments: tuple[str, ...], *_rest: object, **_options: object) -> dict[str, str] | None:
    """Tells Celery to send an operation to the queue that its arguments name."""
    return {"queue": arguments[2]} if name == run_operation.name else None


def _run(workspace_id: str, operation_id: str) -> None:
    with in_workspace(UUID(workspace_id)):
        operation = runner.claim(UUID(operation_id))
        # The next operation is sent before the work starts, so that a free thread can take it meanwhile.
        send_next(UUID(workspace_id))
        if operation is not None:
            runner.carry_out(operation)


@worker_ready.connect
def resend_at_start(**_signal: object) -> None:
    """Sends again what a killed worker had taken from the broker, which would hold up its queue until the sweep."""
    in_every_workspace(_resend_sent)
    connection.close()


@shared_task(name="keepwell.sweep")
def sweep() -> None:
    in_workspaces(fair_queue.workspaces_with_overdue(), resend_overdue)


@shared_task(name="keepwell.forget_replies")
def forget_replies() -> None:
    in_every_workspace(forget_old_replies)


@shared_task(name="keepwell.tidy_keys")
def tidy_keys() -> None:
    short_lived.tidy()


def send_next(workspace_id: UUID) -> None:
    try:
        with in_workspace(workspace_id):
            for operation_id, queue in fair_queue.take_next(workspace_id):
                run_operation.delay(str(workspace_id), str(operation_id), queue)
    except Exception:
        logger.exception("Could not send the operations of workspace %s; the sweeper will", workspace_id)


def resend_overdue(workspace_id: UUID) -> None:
    fair_queue.requeue_overdue()
    send_next(workspace_id)


def _resend_sent(workspace_id: UUID) -> None:
    fair_queue.requeue_sent()
    send_next(workspace_id)
