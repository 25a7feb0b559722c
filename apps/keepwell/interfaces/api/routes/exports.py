"""Routes for exports."""

from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged
from keepwell.interfaces.api.routing import Attachment, Listed, listed, route
from keepwell.lifecycle.transfer import exports
from keepwell.lifecycle.transfer.exports import NewExport, ShownExport
from keepwell.operations.shown import ShownOperation


class DeletedExport(BaseModel):
    id: UUID
    deleted: bool = True


@route("POST /exports", Role.ADMIN, {202: ShownOperation}, example={"user_id": "u1"})
def start_export(actor: Actor, body: NewExport) -> ShownOperation:
    """Write the project, or one user, to an archive or to CSV. The export gets the operation's id."""
    return ShownOperation.of(exports.start(actor, body))


@route("GET /exports", Role.ADMIN, {200: Listed[ShownExport]})
def list_exports(actor: Actor, query: Paged) -> Listed[ShownExport]:
    """List the exports that can be downloaded, newest first."""
    return listed(paginate(exports.exports(actor), NEWEST_FIRST, query), ShownExport.of)


@route("GET /exports/{export_id}", Role.ADMIN, {200: ShownExport})
def get_export(actor: Actor, export_id: UUID) -> ShownExport:
    """Describe an export."""
    return ShownExport.of(exports.get(actor, export_id))


@route("GET /exports/{export_id}/file", Role.ADMIN, {200: Attachment})
def download_export(actor: Actor, export_id: UUID) -> Attachment:
    """Download an export."""
    filename, file = exports.open_download(actor, export_id)
    return Attachment(filename=filename, file=file)


@route("DELETE /exports/{export_id}", Role.ADMIN, {200: DeletedExport})
def delete_export(actor: Actor, export_id: UUID) -> DeletedExport:
    """Delete an export before it expires."""
    exports.delete(actor, export_id)
    return DeletedExport(id=export_id)
