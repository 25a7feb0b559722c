"""Exports: starting, downloading and deleting them."""

from uuid import UUID

from django.http import FileResponse

from keepwell.core.actor import Role
from keepwell.core.files import download
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged
from keepwell.interfaces.dashboard.pages.transfer.outcomes import open_job, under_way
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.lifecycle.transfer import exports
from keepwell.lifecycle.transfer.exports import NewExport


class ExportForm(NewExport):
    include_workspace: bool = False


@page("transfer/exports", Role.ADMIN)
def export_list(visit: Visit, query: Paged) -> Render:
    found = paginate(exports.exports(visit.actor), NEWEST_FIRST, query)
    return Render("transfer/exports.html", {"page": found, "running": under_way(visit, exports.KIND)})


@page("transfer/exports/new", Role.ADMIN)
def new_export(_visit: Visit) -> Dialog:
    return Dialog("transfer/new_export.html")


@action("transfer/exports/start", Role.ADMIN)
def start_export(visit: Visit, form: ExportForm) -> Done:
    return open_job(visit, exports.start(visit.actor, form))


@page("transfer/exports/<uuid:export_id>/file", Role.ADMIN)
def download_export(visit: Visit, export_id: UUID) -> FileResponse:
    return download(*exports.open_download(visit.actor, export_id))


@action("transfer/exports/<uuid:export_id>/delete", Role.ADMIN)
def delete_export(visit: Visit, export_id: UUID) -> Done:
    visit.confirm("Delete this export?", "It can no longer be downloaded. No memory is touched.", button="Delete")
    exports.delete(visit.actor, export_id)
    return Done("The export is deleted.")
