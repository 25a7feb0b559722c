"""The page that shows the progress or the outcome of a snapshot, an export or an import."""

from uuid import UUID

from django.db.models import QuerySet

from keepwell.core.actor import Role
from keepwell.core.errors import NotFound
from keepwell.interfaces.dashboard.replies import Done, Fragment, Render
from keepwell.interfaces.dashboard.routing import page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.lifecycle.importing import jobs
from keepwell.lifecycle.transfer import branches, exports, imports, restoring, snapshots
from keepwell.operations import control
from keepwell.operations.models import Operation

# Each kind of job, with its title and the page that starts it.
_JOBS = {
    snapshots.KIND: ("Snapshot", "transfer"),
    restoring.KIND: ("Restore", "transfer"),
    branches.KIND: ("Branch", "transfer"),
    exports.KIND: ("Export", "export_list"),
    jobs.KIND: ("Import of memories", "import_list"),
    imports.KIND: ("Import of an archive", "import_list"),
}


def under_way(visit: Visit, *kinds: str) -> QuerySet[Operation]:
    # Only an unfinished operation has a `resend_at`, and that column is indexed.
    rows = control.reachable(visit.actor).filter(kind__in=kinds, resend_at__isnull=False)
    return rows.defer("payload").order_by("created_at")[:10]


def open_job(visit: Visit, operation: Operation) -> Done:
    return Done(to=visit.url("transfer_job", operation.id))


@page("transfer/jobs/<uuid:operation_id>", Role.ADMIN)
def transfer_job(visit: Visit, operation_id: UUID) -> Render:
    operation = _job(visit, operation_id)
    title, started_on = _JOBS[operation.kind]
    return Render("transfer/job.html", {"operation": operation, "title": title, "back": visit.url(started_on)})


@page("transfer/jobs/<uuid:operation_id>/outcome", Role.ADMIN)
def transfer_outcome(visit: Visit, operation_id: UUID) -> Fragment:
    """Returns a fragment that polls this same address until the job has ended."""
    poll = visit.url("transfer_outcome", operation_id)
    return Fragment("transfer/outcome.html", {"operation": _job(visit, operation_id), "poll": poll})


def _job(visit: Visit, operation_id: UUID) -> Operation:
    operation = control.get(visit.actor, operation_id)
    if operation.kind not in _JOBS:
        raise NotFound("This operation is no snapshot, export or import.")
    return operation
