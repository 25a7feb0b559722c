"""What the worker does for this app: erasures, retention, and finishing what was stopped."""

from keepwell.core.queues import BULK
from keepwell.lifecycle.erasure import leftovers, reapplying, retention, revocation_list, user_erasure
from keepwell.workspaces.tenants.tasks import in_every_workspace, scheduled


@scheduled("keepwell.apply_retention", every=600, queue=BULK)
def apply_retention() -> None:
    in_every_workspace(retention.apply_in_workspace)


@scheduled("keepwell.finish_erasures", every=600)
def finish_erasures() -> None:
    in_every_workspace(user_erasure.retry_failed)
    reapplying.finish_deletions()
    leftovers.drop()
    in_every_workspace(revocation_list.catch_up)
