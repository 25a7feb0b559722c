"""Routes for operations."""

from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged
from keepwell.interfaces.api.routing import Listed, Waiting, route
from keepwell.operations import control
from keepwell.operations.shown import OperationStatus, ShownOperation
from keepwell.store.memories.quotes import shown_without_deleted


class OperationListing(Paged):
    status: OperationStatus | None = None


@route("GET /operations", Role.READER, {200: Listed[ShownOperation]})
def list_operations(actor: Actor, query: OperationListing) -> Listed[ShownOperation]:
    """List operations, newest first."""
    rows = control.reachable(actor).defer("payload")
    page = paginate(rows.filter(status=query.status) if query.status else rows, NEWEST_FIRST, query)
    return Listed(results=shown_without_deleted(page.rows), next_cursor=page.next_cursor)


@route("GET /operations/{operation_id}", Role.READER, {200: ShownOperation})
def get_operation(actor: Actor, operation_id: UUID, query: Waiting) -> ShownOperation:
    """Read an operation, or wait for its end."""
    return shown_without_deleted([control.get(actor, operation_id, wait=query.wait)])[0]


@route("POST /operations/{operation_id}/cancel", Role.AGENT, {200: ShownOperation})
def cancel_operation(actor: Actor, operation_id: UUID) -> ShownOperation:
    """Stop an operation that has not ended."""
    return ShownOperation.of(control.cancel(actor, operation_id))


@route("POST /operations/{operation_id}/retry", Role.AGENT, {202: ShownOperation})
def retry_operation(actor: Actor, operation_id: UUID) -> ShownOperation:
    """Run a failed or cancelled operation again."""
    return ShownOperation.of(control.retry(actor, operation_id))
