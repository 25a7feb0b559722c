"""Exports and imports, and how each job of transfer stands or ended."""

from datetime import timedelta
from typing import Annotated
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import FileResponse
from django.utils import timezone
from pydantic import BeforeValidator

from keepwell.core import limits
from keepwell.core.actor import Origin, Role
from keepwell.core.downloads import download
from keepwell.core.errors import Invalid, NotFound
from keepwell.core.incoming import Incoming
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, parse
from keepwell.dashboard.replies import Dialog, Done, Part, View
from keepwell.dashboard.routing import action, page
from keepwell.dashboard.visits import Visit
from keepwell.importing import jobs, report
from keepwell.importing.options import ImportOptions
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.transfer import branches, exports, imports, restoring, snapshots
from keepwell.transfer.exports import NewExport

_IMPORTS_LISTED_FOR = timedelta(days=7)
# Each kind of job, with its title and the page that starts it.
_JOBS = {
    snapshots.KIND: ("Snapshot", "transfer"),
    restoring.KIND: ("Restore", "transfer"),
    branches.KIND: ("Branch", "transfer"),
    exports.KIND: ("Export", "export_list"),
    jobs.KIND: ("Import of memories", "import_list"),
    imports.KIND: ("Import of an archive", "import_list"),
}


def _columns(text: str) -> dict[str, str]:
    pairs = [line.rpartition("=") for line in text.split("\n") if line.strip()]
    if not all(name.strip() for name, _, _ in pairs):
        raise ValueError("must have a name from the file, = and a field on each line, such as Note = text")
    return {name.strip(): field.strip() for name, _, field in pairs}


class ExportForm(NewExport):
    include_workspace: bool = False


class ImportForm(ImportOptions):
    columns: Annotated[dict[str, str], BeforeValidator(_columns)] = {}


def under_way(visit: Visit, *kinds: str) -> QuerySet[Operation]:
    # Only an open operation has a `resend_at`, and those have an index.
    rows = control.reachable(visit.actor).filter(kind__in=kinds, resend_at__isnull=False)
    return rows.defer("payload").order_by("created_at")[:10]


def following(visit: Visit, operation: Operation) -> Done:
    return Done(to=visit.url("transfer_job", operation.id))


@page("transfer/exports", Role.ADMIN)
def export_list(visit: Visit, query: Paged) -> View:
    found = paginate(exports.exports(visit.actor), NEWEST_FIRST, query)
    return View("transfer/exports.html", {"page": found, "running": under_way(visit, exports.KIND)})


@page("transfer/exports/new", Role.ADMIN)
def new_export(_visit: Visit) -> Dialog:
    return Dialog("transfer/new_export.html")


@action("transfer/exports/start", Role.ADMIN)
def start_export(visit: Visit, form: ExportForm) -> Done:
    return following(visit, exports.start(visit.actor, form))


@page("transfer/exports/<uuid:export_id>/file", Role.ADMIN)
def download_export(visit: Visit, export_id: UUID) -> FileResponse:
    return download(*exports.hand_over(visit.actor, export_id))


@action("transfer/exports/<uuid:export_id>/delete", Role.ADMIN)
def delete_export(visit: Visit, export_id: UUID) -> Done:
    visit.confirm("Delete this export?", "It can no longer be downloaded. No memory is touched.", button="Delete")
    exports.delete(visit.actor, export_id)
    return Done("The export is deleted.")


@page("transfer/imports", Role.ADMIN)
def import_list(visit: Visit, query: Paged) -> View:
    since = timezone.now() - _IMPORTS_LISTED_FOR
    rows = control.reachable(visit.actor).filter(kind__in=(jobs.KIND, imports.KIND), created_at__gt=since)
    found = paginate(rows.defer("payload"), NEWEST_FIRST, query)
    return View("transfer/imports.html", {"page": found, "origins": list(Origin)})


@action("transfer/imports/memories", Role.ADMIN, file_bytes=limits.TRANSFER_BYTES)
def import_memories(visit: Visit, form: ImportForm) -> Part | Done:
    """A dry run reports beside its form, which so keeps the file for the real import."""
    operation = jobs.start(visit.actor, _upload(visit), parse(ImportOptions, vars(form)))
    return transfer_outcome(visit, operation.id) if form.dry_run else following(visit, operation)


@action("transfer/imports/archive", Role.ADMIN, file_bytes=limits.TRANSFER_BYTES)
def import_archive(visit: Visit) -> Done:
    return following(visit, imports.start(visit.actor, _upload(visit)))


@page("transfer/imports/<uuid:import_id>/problems", Role.ADMIN)
def import_problems(visit: Visit, import_id: UUID, query: Paged) -> View:
    found = paginate(report.problems(visit.actor, import_id), ("number",), query)
    rows = [report.RowProblem.of(row) for row in found.rows]
    return View("transfer/all_problems.html", {"page": found, "problems": rows, "import_id": import_id})


@page("transfer/jobs/<uuid:operation_id>", Role.ADMIN)
def transfer_job(visit: Visit, operation_id: UUID) -> View:
    operation = _job(visit, operation_id)
    title, started_on = _JOBS[operation.kind]
    return View("transfer/job.html", {"operation": operation, "title": title, "back": visit.url(started_on)})


@page("transfer/jobs/<uuid:operation_id>/outcome", Role.ADMIN)
def transfer_outcome(visit: Visit, operation_id: UUID) -> Part:
    """It polls itself until the job has ended."""
    poll = visit.url("transfer_outcome", operation_id)
    return Part("transfer/outcome.html", {"operation": _job(visit, operation_id), "poll": poll})


def _job(visit: Visit, operation_id: UUID) -> Operation:
    operation = control.get(visit.actor, operation_id)
    if operation.kind not in _JOBS:
        raise NotFound("This operation is no snapshot, export or import.")
    return operation


def _upload(visit: Visit) -> Incoming:
    sent = visit.request.FILES.get("file")
    if not isinstance(sent, UploadedFile) or sent.file is None:
        raise Invalid("Choose a file.")
    return Incoming(sent.file)
