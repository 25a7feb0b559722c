"""Decisions and standing rules.

Each is a memory that the project shares, and is signed off once its origin is `admin`.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from pydantic import BaseModel

from keepwell.core.actor import Actor, Origin, Role, Signature
from keepwell.core.errors import Invalid
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import JsonObject, Paged
from keepwell.core.sql import all_of
from keepwell.store.actions import creating, ledger_writes
from keepwell.store.actions.ledger_writes import Outcome
from keepwell.store.actions.placing import Draft
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import Standing, State, text_with_fields
from keepwell.store.policy.decisions import recording_refusals
from keepwell.store.policy.models import Review
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.verdicts import Rulebook
from keepwell.store.review import signoff
from keepwell.store.review.signoff import PROJECT
from keepwell.workspaces.projects.models import Key
from keepwell.writing.work.requests import NewStandingRule
from keepwell.writing.work.shown import Redacted

RulingType = Literal["decision", "rule"]
NAMESPACES: dict[RulingType, str] = {"decision": visibility.DECISIONS, "rule": "policy"}


class Signer(BaseModel):
    role: Role
    key_id: UUID | None
    name: str | None
    """The key's name."""


class Ruling(BaseModel):
    id: UUID
    """The memory's, so its history is at /memories/{id}/history."""
    type: RulingType
    text: str
    reason: str | None
    status: Status
    replaces: list[UUID]
    replaced_by: UUID | None
    proposed_by: Signer
    proposed_at: datetime
    signed_off_by: Signer | None
    signed_off_at: datetime | None
    review_id: UUID | None
    """While it is pending: the review whose approval signs it off."""


class Proposed(Redacted, Ruling):
    outcome: ledger_writes.Result


class RulingListing(Paged):
    status: Literal["active", "pending", "superseded", "expired"] = "active"


def propose(actor: Actor, type_: RulingType, new: NewStandingRule) -> Proposed:
    rulebook = rulebook_of(actor)
    with recording_refusals():
        outcomes = creating.store(actor, rulebook, [draft(actor, rulebook, type_, new)])
    return proposed(actor, outcomes)[0]


def withdraw(actor: Actor, memory_id: UUID) -> Ruling:
    return shown(actor, [signoff.withdraw(actor, memory_id)])[0]


def draft(actor: Actor, rulebook: Rulebook, type_: RulingType, new: NewStandingRule) -> Draft:
    metadata = {"reason": new.reason} if new.reason else None
    memory = NewMemory(text=new.text, namespace=NAMESPACES[type_], metadata=metadata)
    drafted = signoff.draft(actor, rulebook, memory, replaces=new.replaces)
    found = in_force(actor, type_).filter(id__in=new.replaces).values_list("id", flat=True)
    if missing := set(new.replaces) - set(found):
        raise Invalid.field("replaces", f"{min(missing)} is not a signed {type_} of this project that still holds")
    return drafted


def in_force(actor: Actor, type_: RulingType) -> QuerySet[Memory]:
    return _rows(actor, type_, IN_FORCE).filter(origin=Origin.ADMIN)


def awaiting(actor: Actor) -> QuerySet[Memory]:
    proposals = signoff.awaited(actor).values("memory_id")
    return Memory.objects.filter(CURRENT, realm_id=actor.project_id, id__in=proposals)


def list_rulings(actor: Actor, type_: RulingType, listing: RulingListing) -> tuple[list[Ruling], str | None]:
    if type_ == "decision" or listing.status == "pending":
        actor.require_record("Reading decisions and proposals")
    actor.require_namespace(NAMESPACES[type_])
    if listing.status == "pending":
        rows = awaiting(actor).filter(namespace=NAMESPACES[type_])
    else:
        statuses = IN_FORCE if listing.status == "active" else frozenset({Status(listing.status)})
        rows = _rows(actor, type_, statuses).filter(origin=Origin.ADMIN)
    page = paginate(rows, NEWEST_FIRST, listing)
    return shown(actor, [State.model_validate(row) for row in page.rows]), page.next_cursor


def is_decision(namespace: str, origin: Origin, shared: str | None) -> bool:
    """Returns whether a memory is a signed decision. Only an admin can give that origin, so no agent can fake one."""
    return (namespace, origin, shared) == (NAMESPACES["decision"], Origin.ADMIN, PROJECT.shared)


def reason_in(metadata: JsonObject) -> str | None:
    reason = metadata.get("reason")
    return reason if isinstance(reason, str) else None


def proposed(actor: Actor, outcomes: Sequence[Outcome]) -> list[Proposed]:
    rulings = shown(actor, [outcome.memory for outcome in outcomes])
    return [
        Proposed(**dict(ruling), outcome=outcome.result, redactions=dict(outcome.redactions))
        for ruling, outcome in zip(rulings, outcomes, strict=True)
    ]


def shown(actor: Actor, states: Sequence[State]) -> list[Ruling]:
    ids = [state.id for state in states]
    clocks = Clocks()
    ours = {"realm_id__in": actor.realms}
    held = Review.objects.filter(**ours, memory_id__in=ids, action="create", status=Review.Status.OPEN)
    reviews = {review.memory_id: review for review in held}
    replaced = defaultdict[UUID | None, list[UUID]](list)
    ended = Memory.objects.filter(CURRENT, **ours, superseded_by__in=ids, standing=Standing.ACCEPTED)
    for successor, old in ended.order_by("created_at").values_list("superseded_by", "id"):
        replaced[successor].append(old)
    # The admin who last wrote or approved its text is the one who signed it off.
    sign_offs = Entry.objects.filter(
        **ours, memory_id__in=ids, role__in=[Role.ADMIN, Role.OWNER], action__in=["created", "approved", "corrected"]
    )
    latest = sign_offs.order_by("memory_id", "-number").distinct("memory_id").defer("payload")
    signings = {entry.memory_id: entry for entry in latest}
    key_ids = {state.created_by.key_id for state in states} | {entry.key_id for entry in signings.values()}
    names = dict(Key.objects.filter(id__in=[key_id for key_id in key_ids if key_id]).values_list("id", "name"))

    def signer(by: Signature) -> Signer:
        return Signer(role=by.role, key_id=by.key_id, name=(by.key_id and names.get(by.key_id)) or None)

    def ruling(state: State) -> Ruling:
        review = reviews.get(state.id)
        signing = signings.get(state.id)
        return Ruling(
            id=state.id,
            type="rule" if state.namespace == NAMESPACES["rule"] else "decision",
            text=text_with_fields(state.text, state.value, state.episode or state.procedure),
            reason=reason_in(state.metadata),
            status=clocks.status(state),
            replaces=review.change["supersedes"] if review else replaced[state.id],
            replaced_by=state.superseded_by,
            proposed_by=signer(state.created_by),
            proposed_at=state.created_at,
            signed_off_by=signer(Signature(Role(signing.role), signing.key_id)) if signing else None,
            signed_off_at=signing.recorded_at if signing else None,
            review_id=review.id if review else None,
        )

    return [ruling(state) for state in states]


def _rows(actor: Actor, type_: RulingType, statuses: frozenset[Status]) -> QuerySet[Memory]:
    seen = all_of([visibility.managed(actor, PROJECT), Clocks().condition(statuses)])
    return Memory.objects.filter(seen.condition, namespace=NAMESPACES[type_])
