"""Routes for rules, decisions and the review queue."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from keepwell.api.memories import Justified
from keepwell.api.routing import Listed, listed, route
from keepwell.core.actor import Actor, Origin, Role, Signature
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Count, JsonObject, Paged, Scoped, Shape
from keepwell.memories import selectors
from keepwell.memories.clocks import clocks_for
from keepwell.memories.models import CURRENT
from keepwell.memories.shown import Memory, Owned, owner
from keepwell.memories.state import State
from keepwell.policy import acts, models, review, rulebook
from keepwell.policy.drafting import secrets_in
from keepwell.policy.dry_run import Forecast, Trial, dry_run
from keepwell.policy.proposals import Correction
from keepwell.policy.rulebook import Tier
from keepwell.policy.rules import Action, Effect, RuleSet

ReviewStatus = Literal["open", "approved", "rejected", "withdrawn"]


class Rules(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    version: int
    rules: list[JsonObject]
    """Each is a `Rule`, as it can be sent again."""
    created_by: Signature | None
    created_at: datetime | None


class NewRules(RuleSet):
    version: Count | None = None
    """Refuse with 409 unless the rules are still at this version."""


class WhichRules(Shape):
    tier: Tier = "project"


class RulesVersion(WhichRules):
    version: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None


class RulesListing(WhichRules, Paged):
    pass


class Decision(Owned):
    id: UUID
    action: Action
    effect: Effect
    rule: str
    memory_id: UUID | None
    namespace: str
    kind: str
    origin: Origin
    actor: Signature
    created_at: datetime


class DecisionListing(Scoped, Paged):
    effect: Effect | None = None
    memory_id: UUID | None = None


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
    note: str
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
    quoted = held.quotes_deleted or (memory and memory.status != "deleted")
    return {"memory": memory} if quoted else {"memory": None, "change": {}}


def _decided(actor: Actor, decided: models.Review, sent: Correction) -> Review:
    return _shown(actor, [decided])[0].model_copy(update={"redactions": secrets_in(sent)})


_RULES = {"rules": [{"name": "review-health", "match": {"namespace": ["health"], "role": ["agent"]}, "effect": "hold"}]}
_TRIAL = {"memory": {"text": "Is allergic to penicillin.", "user_id": "u1", "namespace": "health"}, "project": _RULES}


@route("GET /policy", Role.ADMIN, {200: Rules})
def get_rules(actor: Actor, query: RulesVersion) -> Rules:
    """Read the project's or the workspace's rules."""
    return Rules.model_validate(rulebook.get_rules(actor, query.tier, version=query.version))


@route("PUT /policy", Role.ADMIN, {200: Rules}, example=_RULES)
def set_rules(actor: Actor, query: WhichRules, body: NewRules) -> Rules:
    """Replace the rules with a new version.

    The workspace's rules need an owner key.
    """
    return Rules.model_validate(rulebook.set_rules(actor, query.tier, body, expected_version=body.version))


@route("GET /policy/versions", Role.ADMIN, {200: Listed[Rules]})
def list_rule_versions(actor: Actor, query: RulesListing) -> Listed[Rules]:
    """List the versions of the rules, newest first."""
    return listed(paginate(rulebook.versions(actor, query.tier), ["-version"], query), Rules.model_validate)


@route("POST /policy/dry-run", Role.ADMIN, {200: Forecast}, example=_TRIAL, reads=True)
def try_rules(actor: Actor, body: Trial) -> Forecast:
    """Tell what the rules, or other rules, would do to a write."""
    return dry_run(actor, body)


@route("GET /policy/decisions", Role.ADMIN, {200: Listed[Decision]})
def list_decisions(actor: Actor, query: DecisionListing) -> Listed[Decision]:
    """List policy's decisions, each with its rule, newest first."""
    named = query.model_dump(include={"effect", "memory_id"}, exclude_none=True)
    page = paginate(acts.decisions(actor, query.scope).filter(**named), NEWEST_FIRST, query)
    return listed(page, lambda row: Decision.model_validate(vars(row) | owner(row.scope)))


@route("GET /reviews", Role.ADMIN, {200: Listed[Review]})
def list_reviews(actor: Actor, query: ReviewListing) -> Listed[Review]:
    """List held writes, oldest first."""
    page = paginate(review.reviews(actor, query.scope).filter(status=query.status), ["created_at", "id"], query)
    return Listed(results=_shown(actor, page.rows), next_cursor=page.next_cursor)


@route("GET /reviews/{review_id}", Role.ADMIN, {200: Review})
def get_review(actor: Actor, review_id: UUID) -> Review:
    """Read a held write."""
    return _shown(actor, [review.get_review(actor, review_id)])[0]


@route("POST /reviews/{review_id}/approve", Role.ADMIN, {200: Review}, example={"text": "Refunds take 14 days."})
def approve_review(actor: Actor, review_id: UUID, body: Correction) -> Review:
    """Approve a held write, with edits if the body has any."""
    return _decided(actor, review.approve(actor, review_id, body), body)


@route("POST /reviews/{review_id}/reject", Role.ADMIN, {200: Review}, example={"reason": "Not our policy."})
def reject_review(actor: Actor, review_id: UUID, body: Justified) -> Review:
    """Reject a held write."""
    return _decided(actor, review.reject(actor, review_id, reason=body.reason), Correction(reason=body.reason))
