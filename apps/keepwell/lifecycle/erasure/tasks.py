"""The worker's tasks: erasures, retention, and finishing the erasures that were stopped."""

from celery import shared_task

from keepwell.lifecycle.erasure import reapplying_erasures, restore_leftovers, retention, revocation_list, user_erasure
from keepwell.operations import bulk_threads
from keepwell.operations.models import ERASURE
from keepwell.workspaces.tenants.context import in_every_workspace

OPERATIONS = {ERASURE: user_erasure.process}


@shared_task(name="keepwell.apply_retention")
@bulk_threads.limited
def apply_retention() -> None:
    in_every_workspace(retention.apply_in_workspace)


@shared_task(name="keepwell.finish_erasures")
def finish_erasures() -> None:
    in_every_workspace(user_erasure.retry_failed)
    reapplying_erasures.finish_deletions()
    restore_leftovers.drop()
    in_every_workspace(revocation_list.catch_up)
