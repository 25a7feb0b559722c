"""Review: what policy held, to approve, edit or reject."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from keepwell.core.actor import Actor, Origin, Role
from keepwell.core.errors import NotFound
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import JsonObject, Name, Paged, Reason, Scoped, Shape, parse
from keepwell.interfaces.dashboard.pages.policy import wording
from keepwell.interfaces.dashboard.pages.reviews import cases
from keepwell.interfaces.dashboard.pages.reviews.cases import Case, Side
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.recall.search.provenance import cited_messages
from keepwell.store.actions import rewording
from keepwell.store.actions.drafting import secrets_in
from keepwell.store.actions.proposals import Correction
from keepwell.store.memories import selectors
from keepwell.store.memories.shown import LedgerEntry
from keepwell.store.memories.state import State
from keepwell.store.policy.models import Review
from keepwell.store.review import approval as queue
from keepwell.writing.documents.selectors import cited_chunks


class Listing(Scoped, Paged):
    status: Review.Status = Review.Status.OPEN


class Rejection(Shape):
    reason: Reason | None = None


class Approval(Rejection):
    version: Annotated[int, Field(ge=1)]
    """The version of the memory that the reviewer saw."""


class Amendment(Approval):
    text: str
    namespace: Name
    key: Name | None = None
    origin: Origin | None = None
    keep: bool = False
    """Whether to keep the rest of the proposal's content although its text changes."""


@page("reviews", Role.ADMIN)
def reviews(visit: Visit, query: Listing) -> Render:
    order = ("created_at", "id") if query.status == Review.Status.OPEN else NEWEST_FIRST
    found = paginate(queue.reviews(visit.actor, query.scope).filter(status=query.status), order, query)
    context = {"page": found, "cases": cases.cases(visit.actor, found.rows), "query": query, "tab": query.status}
    return Render("reviews/list.html", context)


@page("reviews/<uuid:review_id>", Role.ADMIN)
def review(visit: Visit, review_id: UUID) -> Render:
    actor = visit.actor
    case = _case(visit.actor, review_id)
    held = case.review
    context = {"case": case, "review": held, "rule": wording.cited(actor, held.rule, shared=held.shared)}
    if case.memory is None:
        return Render("reviews/one.html", context)
    olds, new = cases.sides(actor, case, case.memory)
    first = olds[0] if olds else None
    compared = {
        "olds": [(old, _compared_fields(old, new)) for old in olds],
        "first": first,
        "loses": cases.would_lose(case, case.memory),
        "new": new,
        "new_facts": new and _compared_fields(new, first),
    }
    return Render("reviews/one.html", context | compared | _reason_context(actor, held, case.memory))


@action("reviews/<uuid:review_id>/approve", Role.ADMIN)
def approve_review(visit: Visit, review_id: UUID, form: Approval) -> Done:
    if queue.get_review(visit.actor, review_id).action == "delete":
        visit.confirm("Delete this memory?", "Searches will no longer find it.", button="Approve and delete")
    queue.approve(visit.actor, review_id, Correction(version=form.version, reason=form.reason))
    return Done("Approved.", visit.url("reviews"))


@page("reviews/<uuid:review_id>/edit", Role.ADMIN)
def review_editor(visit: Visit, review_id: UUID) -> Dialog:
    case = _case(visit.actor, review_id)
    proposed = _proposed(case)
    besides = {name: proposed.fields[name] for name in _beside_text(case)}
    context = {"case": case, "proposed": proposed, "besides": besides, "origins": list(Origin)}
    return Dialog("reviews/edit.html", context)


@action("reviews/<uuid:review_id>/amend", Role.ADMIN)
def amend_review(visit: Visit, review_id: UUID, form: Amendment) -> Done:
    case = _case(visit.actor, review_id)
    proposed = _proposed(case)
    initial = {
        "text": proposed.text.replace("\r\n", "\n"),
        "namespace": proposed.fields["namespace"],
        "key": proposed.fields["key"] or None,
        "origin": None,
        "reason": None,
    }
    # Only the changed fields are sent, so that policy does not judge the others as the reviewer's own write.
    submitted = form.model_dump(exclude={"keep"})
    changed = {name: value for name, value in submitted.items() if name not in initial or value != initial[name]}
    kept = _beside_text(case) if form.keep and "text" in changed else {}
    edits = parse(Correction, changed | kept)
    queue.approve(visit.actor, review_id, edits)
    message = "Approved, with your edits." if edits.named else "Approved."
    if secrets_in(edits):
        message += " Secrets were taken out of what you wrote."
    return Done(message, visit.url("reviews"))


@page("reviews/<uuid:review_id>/rejection", Role.ADMIN)
def review_rejection(visit: Visit, review_id: UUID) -> Dialog:
    return Dialog("reviews/reject.html", {"review": queue.get_review(visit.actor, review_id)})


@action("reviews/<uuid:review_id>/reject", Role.ADMIN)
def reject_review(visit: Visit, review_id: UUID, form: Rejection) -> Done:
    visit.confirm("Reject this write?", "It will not take effect.", button="Reject")
    queue.reject(visit.actor, review_id, reason=form.reason)
    return Done("Rejected.", visit.url("reviews"))


def _case(actor: Actor, review_id: UUID) -> Case:
    return cases.cases(actor, [queue.get_review(actor, review_id)])[0]


def _proposed(case: Case) -> Side:
    if case.proposed is None:
        raise NotFound("The memory of this review has been deleted.")
    return case.proposed


def _beside_text(case: Case) -> JsonObject:
    return rewording.beside_text(case.memory, case.correction) if case.memory else {}


def _compared_fields(side: Side, other: Side | None) -> list[tuple[str, str, bool]]:
    """Returns each field that either side has, with this side's value and whether the two differ."""
    others = (other or side).fields
    return [(name, value, value != others[name]) for name, value in side.fields.items() if value or others[name]]


def _reason_context(actor: Actor, held: Review, memory: State) -> dict[str, Any]:
    """Returns the reason for the request.

    Evidence is added only for a new memory, since only then is it the request's.
    """
    if held.action != "create" or "restore" in held.change:
        return {"reason": held.change.get("reason")}
    entry = selectors.history(actor, memory.id).order_by("number").first()
    return {
        "reason": entry and LedgerEntry.of(entry).reason,
        "said": cited_messages(actor, memory),
        "chunks": cited_chunks(actor, memory.scope, memory.sources),
    }
