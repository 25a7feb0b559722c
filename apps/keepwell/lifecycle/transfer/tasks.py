"""The worker exports, imports, snapshots, branches and restores, and removes exports that have expired."""

from celery import shared_task

from keepwell.lifecycle.transfer import branches, exports, files, imports, restoring, snapshots
from keepwell.workspaces.tenants.context import in_every_workspace

OPERATIONS = {
    branches.KIND: branches.process,
    exports.KIND: exports.process,
    imports.KIND: imports.process,
    restoring.KIND: restoring.process,
    snapshots.KIND: snapshots.process,
}


@shared_task(name="keepwell.expire_exports")
def expire_exports() -> None:
    in_every_workspace(files.remove_expired)
