"""Routes for the review queue."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role, Signature
from keepwell.core.paging import paginate
from keepwell.core.shapes import JsonObject, Paged, Scoped
from keepwell.interfaces.api.routes.memories import Justified
from keepwell.interfaces.api.routing import Listed, route
from keepwell.store.actions.drafting import secrets_in
from keepwell.store.actions.proposals import Correction
from keepwell.store.memories import selectors
from keepwell.store.memories.clocks import clocks_for
from keepwell.store.memories.models import CURRENT
from keepwell.store.memories.shown import Memory
from keepwell.store.memories.state import State
from keepwell.store.policy import models
from keepwell.store.policy.rules import Action
from keepwell.store.review import approval

ReviewStatus = Literal["open", "approved", "rejected", "withdrawn"]


class Review(BaseModel):
    id: UUID
    status: ReviewStatus
    action: Action
    memory: Memory | None
    """As it is now: pending for a `create`, and otherwise not yet changed. Null once it is deleted."""
    change: JsonObject
    """What the write asks for."""
    rule: str
    requested_by: Signature
    created_at: datetime
    decided_by: Signature | None
    decided_at: datetime | None
    decided_reason: str
    """The `reason` that it was approved or rejected with, or empty."""
    redactions: dict[str, int] = {}
    """How many secrets of each kind were taken out of this request."""


class ReviewListing(Scoped, Paged):
    status: ReviewStatus = "open"


def _shown(actor: Actor, reviews: list[models.Review]) -> list[Review]:
    rows = selectors.readable(actor).filter(CURRENT, id__in=[one.memory_id for one in reviews])
    clocks = clocks_for(actor)
    memories = {row.id: Memory.of(State.model_validate(row), clocks) for row in rows}
    return [Review.model_validate(vars(one) | _subject(one, memories.get(one.memory_id))) for one in reviews]


def _subject(held: models.Review, memory: Memory | None) -> JsonObject:
    """Returns the fields that quote the memory. They are emptied once it is deleted, unless `quotes_deleted`."""
    quoted = held.quotes_deleted or (memory and memory.status != "deleted")
    return {"memory": memory} if quoted else {"memory": None, "change": {}}


def _decided(actor: Actor, decided: models.Review, sent: Correction) -> Review:
    return _shown(actor, [decided])[0].model_copy(update={"redactions": secrets_in(sent)})


@route("GET /reviews", Role.ADMIN, {200: Listed[Review]})
def list_reviews(actor: Actor, query: ReviewListing) -> Listed[Review]:
    """List held writes, oldest first."""
    page = paginate(approval.reviews(actor, query.scope).filter(status=query.status), ["created_at", "id"], query)
    return Listed(results=_shown(actor, page.rows), next_cursor=page.next_cursor)


@route("GET /reviews/{review_id}", Role.ADMIN, {200: Review})
def get_review(actor: Actor, review_id: UUID) -> Review:
    """Read a held write."""
    return _shown(actor, [approval.get_review(actor, review_id)])[0]


@route("POST /reviews/{review_id}/approve", Role.ADMIN, {200: Review}, example={"text": "Refunds take 14 days."})
def approve_review(actor: Actor, review_id: UUID, body: Correction) -> Review:
    """Approve a held write, with edits if the body has any."""
    return _decided(actor, approval.approve(actor, review_id, body), body)


@route("POST /reviews/{review_id}/reject", Role.ADMIN, {200: Review}, example={"reason": "Not our policy."})
def reject_review(actor: Actor, review_id: UUID, body: Justified) -> Review:
    """Reject a held write."""
    return _decided(actor, approval.reject(actor, review_id, reason=body.reason), Correction(reason=body.reason))
