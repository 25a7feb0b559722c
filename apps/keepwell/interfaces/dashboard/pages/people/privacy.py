"""Privacy requests: exporting one end user, erasing one, and the receipts that prove it."""

from io import BytesIO
from uuid import UUID

from django.http import FileResponse
from django.utils import timezone
from pydantic_core import to_json

from keepwell.core import limits
from keepwell.core.actor import Role
from keepwell.core.errors import Conflict, Invalid
from keepwell.core.files import download
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.scope import Scope
from keepwell.core.shapes import Name, Paged
from keepwell.interfaces.dashboard.pages.people.reading import UserPage, UserRef, tab
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.lifecycle.erasure import receipts, user_erasure
from keepwell.lifecycle.erasure.receipts import Receipt
from keepwell.lifecycle.transfer import exports
from keepwell.operations import control
from keepwell.operations.models import Operation

_LATEST_EXPORTS = 5
# These explain the stores whose names in a receipt are not clear by themselves.
_STORE_MEANINGS = {
    "decisions": "what policy said of each write",
    "ledger_entries": "emptied of their content",
    "marks": "digests of messages",
    "namings": "mentions of entities",
    "passages": "vectors in the search index",
    "snapshots": "kept, but rewritten without these records",
}


class ErasureListing(Paged):
    user_id: Name | None = None


class ExportForm(UserRef):
    format: exports.Format


@page("people/privacy", Role.ADMIN)
def person_privacy(visit: Visit, query: UserPage) -> Render:
    actor = visit.actor
    scope_ids = vars(query.scope)
    started = control.reachable(actor).filter(
        kind=exports.KIND, created_at__gt=timezone.now() - exports.KEPT_FOR, **scope_ids
    )
    unfinished = started.exclude(status__in=[Operation.Status.SUCCEEDED, Operation.Status.CANCELLED])
    return tab(
        visit,
        query,
        "privacy",
        exporting=list(unfinished.order_by(*NEWEST_FIRST)[:_LATEST_EXPORTS]),
        exports=list(exports.exports(actor).filter(**scope_ids).order_by(*NEWEST_FIRST)[:_LATEST_EXPORTS]),
        page=paginate(user_erasure.erasures(actor, query.scope), NEWEST_FIRST, query),
    )


@action("people/export", Role.ADMIN)
def export_person(visit: Visit, form: ExportForm) -> Done:
    exports.start(visit.actor, exports.NewExport(**form.model_dump()))
    return Done(to=visit.url("person_privacy", user_id=form.user_id))


@action("people/erase", Role.ADMIN)
def erase_person(visit: Visit, form: UserRef) -> Done:
    visit.confirm(
        "Erase this person for good?",
        "Their memories, conversations, documents and exports go from this project, its branches and its snapshots. "
        "This cannot be stopped or undone.",
        button="Erase",
        typed=form.user_id if form.user_id.isprintable() else "erase",
    )
    return Done(to=visit.url("erasure", user_erasure.erase(visit.actor, form.scope).id))


@page("people/erasures", Role.ADMIN)
def erasures(visit: Visit, query: ErasureListing) -> Render:
    found = paginate(user_erasure.erasures(visit.actor, Scope(query.user_id or "")), NEWEST_FIRST, query)
    return Render("people/erasures.html", {"page": found, "query": query, "public_key": receipts.public_key()})


@page("people/erasures/<uuid:erasure_id>", Role.ADMIN)
def erasure(visit: Visit, erasure_id: UUID) -> Render:
    row = user_erasure.get_erasure(visit.actor, erasure_id)
    if row.receipt is None:
        return Render("people/erasure.html", {"operation": control.get(visit.actor, erasure_id)})
    receipt = Receipt.model_validate(row.receipt)
    stores = [(store, _STORE_MEANINGS.get(store), count) for store, count in sorted(receipt.counts.items())]
    context: dict[str, object] = {"receipt": receipt, "stores": stores}
    try:
        receipts.verified(to_json(row.receipt), receipts.public_key())
    except Invalid as error:
        context["doubt"] = error.detail
    return Render("people/erasure.html", context)


@page("people/erasures/<uuid:erasure_id>/receipt", Role.ADMIN)
def download_receipt(visit: Visit, erasure_id: UUID) -> FileResponse:
    receipt = user_erasure.get_erasure(visit.actor, erasure_id).receipt
    if receipt is None:
        raise Conflict("This erasure is not finished, so it has no receipt yet.")
    return download(f"receipt-{erasure_id}.json", BytesIO(to_json(receipt, indent=2)))


@action("people/erasures/check", Role.ADMIN, file_bytes=limits.REQUEST_BYTES)
def check_receipt(visit: Visit) -> Dialog:
    file = visit.request.FILES.get("receipt")
    if file is None:
        raise Invalid("Choose the receipt's file.")
    limits.require_within(file.size or 0, limits.REQUEST_BYTES, field="receipt", unit="bytes")
    signed = receipts.verified(file.read(), receipts.public_key())
    if not isinstance(signed, Receipt):
        raise Invalid("This only records that an erasure was asked for. It is not its receipt.")
    return Dialog("people/checked.html", {"receipt": signed})
