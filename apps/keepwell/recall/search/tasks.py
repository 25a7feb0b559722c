"""The periodic task that deletes expired recalls from the log."""

from celery import shared_task

from keepwell.recall.search import log
from keepwell.workspaces.tenants.context import in_every_workspace


@shared_task(name="keepwell.forget_recalls")
def forget_recalls() -> None:
    in_every_workspace(log.forget_old_recalls)
