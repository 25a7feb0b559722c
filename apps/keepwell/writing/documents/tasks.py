"""The worker removes abandoned uploads."""

from celery import shared_task

from keepwell.workspaces.tenants.context import in_every_workspace
from keepwell.writing.documents import lifecycle


@shared_task(name="keepwell.tidy_documents")
def tidy_documents() -> None:
    in_every_workspace(lifecycle.tidy)
