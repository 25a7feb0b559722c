"""Operations: what the worker is doing, has done or failed at."""

from uuid import UUID

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged
from keepwell.interfaces.dashboard.replies import Done, Fragment, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.operations.shown import OperationStatus
from keepwell.store.memories.quotes import shown_without_deleted


class Listing(Paged):
    status: OperationStatus | None = None


@page("operations", Role.READER)
def operations(visit: Visit, query: Listing) -> Render:
    rows = control.reachable(visit.actor).defer("payload", "result")
    found = paginate(rows.filter(status=query.status) if query.status else rows, NEWEST_FIRST, query)
    return Render("operations/list.html", {"page": found, "query": query, "statuses": Operation.Status.values})


@page("operations/<uuid:operation_id>", Role.READER)
def operation(visit: Visit, operation_id: UUID) -> Render:
    row = control.get(visit.actor, operation_id)
    [shown] = shown_without_deleted([row])
    return Render("operations/one.html", {"operation": row, "result": shown.result})


@page("operations/<uuid:operation_id>/progress", Role.READER)
def operation_progress(visit: Visit, operation_id: UUID) -> Fragment | Done:
    """`parts/progress.html` polls this. Once the operation has ended, the page that shows it is reloaded."""
    row = control.get(visit.actor, operation_id)
    return Done() if row.ended else Fragment("parts/progress.html", {"operation": row})


@action("operations/<uuid:operation_id>/retry", Role.AGENT)
def retry_operation(visit: Visit, operation_id: UUID) -> Done:
    control.retry(visit.actor, operation_id)
    return Done("The operation is queued again.")


@action("operations/<uuid:operation_id>/cancel", Role.AGENT)
def cancel_operation(visit: Visit, operation_id: UUID) -> Done:
    visit.confirm(
        "Cancel this operation?", "What it has stored so far stays. You can retry it later.", button="Stop it"
    )
    control.cancel(visit.actor, operation_id)
    return Done("The operation is cancelled.")
