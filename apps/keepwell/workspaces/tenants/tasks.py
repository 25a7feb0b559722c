"""Scheduled work that every workspace needs."""

import logging
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any
from uuid import UUID

from celery import Task, current_app, shared_task, signature
from celery.signals import celeryd_after_setup

from keepwell.core.queues import BULK
from keepwell.operations import bulk_threads
from keepwell.workspaces.tenants.context import in_workspace, workspace_ids

logger = logging.getLogger(__name__)

# A worker reads its queues in turn, so no number of waiting operations keeps it from this one.
QUEUE = "scheduled"


@celeryd_after_setup.connect
def _read_queue(instance: Any, **_signal: object) -> None:
    instance.app.amqp.queues.select_add(QUEUE)


def scheduled(name: str, *, every: float, queue: str = QUEUE) -> Callable[[Callable[[], None]], "Task[[], None]"]:
    """Has the scheduler start a task every so many seconds. Starts that no worker takes up soon are dropped."""

    def register(work: Callable[[], None]) -> "Task[[], None]":
        current_app.add_periodic_task(every, signature(name), name=name, queue=queue, expires=max(every, 60))

        @wraps(work)
        def within_share() -> None:
            bulk_threads.threads.run(name, work)

        return shared_task(name=name)(within_share if queue == BULK else work)

    return register


def in_every_workspace(work: Callable[[UUID], None]) -> None:
    in_workspaces(workspace_ids(), work)


def in_workspaces(ids: Iterable[UUID], work: Callable[[UUID], None]) -> None:
    for workspace_id in ids:
        try:
            with in_workspace(workspace_id):
                work(workspace_id)
        except Exception:
            # One broken workspace must not stop the others' upkeep.
            logger.exception("%s failed in workspace %s", work.__name__, workspace_id)
