"""The worker removes messages when the project's time for keeping them is up."""

from celery import shared_task

from keepwell.workspaces.tenants.context import in_every_workspace
from keepwell.writing.conversations import removal


@shared_task(name="keepwell.forget_transcripts")
def forget_transcripts() -> None:
    in_every_workspace(removal.forget_old_messages)
