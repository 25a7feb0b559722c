"""Imports of memories and of archives."""

from datetime import timedelta
from typing import Annotated
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone
from pydantic import BeforeValidator

from keepwell.core import limits
from keepwell.core.actor import Origin, Role
from keepwell.core.errors import Invalid
from keepwell.core.files import Incoming
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, parse
from keepwell.interfaces.dashboard.pages.transfer.outcomes import open_job, transfer_outcome
from keepwell.interfaces.dashboard.replies import Done, Fragment, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.lifecycle.importing import jobs, report
from keepwell.lifecycle.importing.options import ImportOptions
from keepwell.lifecycle.transfer import imports
from keepwell.operations import control

_IMPORTS_LISTED_FOR = timedelta(days=7)


def _columns(text: str) -> dict[str, str]:
    pairs = [line.rpartition("=") for line in text.split("\n") if line.strip()]
    if not all(name.strip() for name, _, _ in pairs):
        raise ValueError("must have a name from the file, = and a field on each line, such as Note = text")
    return {name.strip(): field.strip() for name, _, field in pairs}


class ImportForm(ImportOptions):
    columns: Annotated[dict[str, str], BeforeValidator(_columns)] = {}


@page("transfer/imports", Role.ADMIN)
def import_list(visit: Visit, query: Paged) -> Render:
    since = timezone.now() - _IMPORTS_LISTED_FOR
    rows = control.reachable(visit.actor).filter(kind__in=(jobs.KIND, imports.KIND), created_at__gt=since)
    found = paginate(rows.defer("payload"), NEWEST_FIRST, query)
    return Render("transfer/imports.html", {"page": found, "origins": list(Origin)})


@action("transfer/imports/memories", Role.ADMIN, file_bytes=limits.TRANSFER_BYTES)
def import_memories(visit: Visit, form: ImportForm) -> Fragment | Done:
    """A dry run shows its report beside the form, so that the form keeps the file for the real import."""
    operation = jobs.start(visit.actor, _upload(visit), parse(ImportOptions, vars(form)))
    return transfer_outcome(visit, operation.id) if form.dry_run else open_job(visit, operation)


@action("transfer/imports/archive", Role.ADMIN, file_bytes=limits.TRANSFER_BYTES)
def import_archive(visit: Visit) -> Done:
    return open_job(visit, imports.start(visit.actor, _upload(visit)))


@page("transfer/imports/<uuid:import_id>/problems", Role.ADMIN)
def import_problems(visit: Visit, import_id: UUID, query: Paged) -> Render:
    found = paginate(report.problems(visit.actor, import_id), ("number",), query)
    rows = [report.RowProblem.of(row) for row in found.rows]
    return Render("transfer/all_problems.html", {"page": found, "problems": rows, "import_id": import_id})


def _upload(visit: Visit) -> Incoming:
    sent = visit.request.FILES.get("file")
    if not isinstance(sent, UploadedFile) or sent.file is None:
        raise Invalid("Choose a file.")
    return Incoming(sent.file)
