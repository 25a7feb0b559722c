"""Scheduled work that every workspace needs."""

import logging
from collections.abc import Callable
from uuid import UUID

from celery import Task, current_app, shared_task, signature

from keepwell.tenants.context import in_workspace, workspace_ids

logger = logging.getLogger(__name__)


def scheduled(name: str, *, every: float) -> Callable[[Callable[[], None]], "Task[[], None]"]:
    """Has the scheduler start a task every so many seconds. Starts that no worker takes up soon are dropped."""

    def register(work: Callable[[], None]) -> "Task[[], None]":
        current_app.add_periodic_task(every, signature(name), name=name, expires=max(every, 60))
        return shared_task(name=name)(work)

    return register


def in_every_workspace(work: Callable[[UUID], None]) -> None:
    for workspace_id in workspace_ids():
        try:
            with in_workspace(workspace_id):
                work(workspace_id)
        except Exception:
            # One broken workspace must not stop the others' upkeep.
            logger.exception("%s failed in workspace %s", work.__name__, workspace_id)
