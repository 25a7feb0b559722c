"""The project record: its decisions and standing rules, and the brief that agents load."""

from uuid import UUID

from django.contrib import messages

from keepwell.core.actor import Role
from keepwell.core.errors import NotFound, Unprocessable
from keepwell.core.shapes import Shape, parse
from keepwell.interfaces.dashboard.key_names import key_names
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.recall.context.brief import BriefRequest, brief
from keepwell.store.actions import correcting
from keepwell.store.memories.models import Memory
from keepwell.writing.work import record as rulings
from keepwell.writing.work.record import RulingListing, RulingType
from keepwell.writing.work.requests import NewDecision, NewStandingRule

_STATUSES = {"active": "In force", "pending": "Awaiting sign-off", "superseded": "Replaced", "expired": "Retired"}


class OfType(Shape):
    type: RulingType = "decision"


class Listing(OfType, RulingListing):
    pass


class NewRulingQuery(OfType):
    replaces: UUID | None = None


class Proposal(OfType, NewStandingRule):
    pass


class Withdrawal(Shape):
    id: UUID


@page("record", Role.READER)
def record(visit: Visit, query: Listing) -> Render:
    found, next_cursor = rulings.list_rulings(visit.actor, query.type, query)
    key_ids = [(one.signed_off_by or one.proposed_by).key_id for one in found]
    rows = list(zip(found, map(key_names(visit.actor, key_ids).name, key_ids), strict=True))
    waiting = rulings.awaiting(visit.actor).filter(namespace=rulings.NAMESPACES[query.type]).count()
    context = {"page": {"rows": rows, "next_cursor": next_cursor}, "statuses": _STATUSES, "waiting": waiting}
    return Render("record/rulings.html", context | {"tab": query.type, "query": query})


@page("record/new", Role.AGENT)
def new_ruling(visit: Visit, query: NewRulingQuery) -> Dialog:
    old = _in_force(visit, query.type, query.replaces) if query.replaces else None
    return Dialog("record/new_ruling.html", {"type": query.type, "old": old})


@action("record/propose", Role.AGENT)
def propose_ruling(visit: Visit, form: Proposal) -> Done:
    sent = form.model_dump(exclude={"type"}, exclude_none=True)
    proposed = rulings.propose(visit.actor, form.type, parse(NewDecision, sent) if form.type == "decision" else form)
    if proposed.status == "pending":
        to = visit.url("record", type=form.type, status="pending")
        return Done(f"The {form.type} waits for an admin to sign it off.", to, messages.INFO)
    return Done(f"The {form.type} is in force.", visit.url("record", type=form.type))


@action("record/withdraw", Role.AGENT)
def withdraw_ruling(visit: Visit, form: Withdrawal) -> Done:
    visit.confirm("Withdraw this proposal?", "It leaves the review queue, and never takes effect.", button="Withdraw")
    rulings.withdraw(visit.actor, form.id)
    return Done("The proposal is withdrawn.")


@action("record/<uuid:ruling_id>/retire", Role.ADMIN)
def retire_ruling(visit: Visit, ruling_id: UUID, form: OfType) -> Done:
    ruling = _in_force(visit, form.type, ruling_id)
    visit.confirm(f"Retire this {form.type}?", f"Agents will no longer be told: {ruling.text}", button="Retire")
    if correcting.expire(visit.actor, ruling_id, at=None, reason=None).result == "held":
        return Done(f"Policy holds this for review. Until then the {form.type} is in force.", level=messages.INFO)
    return Done(f"The {form.type} is retired.")


@page("record/brief", Role.READER)
def record_brief(visit: Visit, query: BriefRequest) -> Render:
    context = {"tab": "brief", "query": query}
    try:
        return Render("record/brief.html", context | {"brief": brief(visit.actor, query)})
    except Unprocessable as error:
        # The rules do not fit in the token budget. The page keeps its form, so that the budget can be raised.
        return Render("record/brief.html", context | {"error": error})


def _in_force(visit: Visit, type_: RulingType, ruling_id: UUID) -> Memory:
    found = rulings.in_force(visit.actor, type_).filter(id=ruling_id).first()
    if found is None:
        raise NotFound(f"No such {type_} is in force.")
    return found
