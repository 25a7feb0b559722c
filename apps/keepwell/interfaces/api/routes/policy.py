"""Routes for policy's rules and decisions."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from keepwell.core.actor import Actor, Origin, Role, Signature
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Count, JsonObject, Paged, Scoped, Shape
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.store.actions.dry_run import Forecast, Trial, dry_run
from keepwell.store.memories.shown import Owned, owner
from keepwell.store.policy import rulebook
from keepwell.store.policy.decisions import decisions_in
from keepwell.store.policy.rulebook import Tier
from keepwell.store.policy.rules import Action, Effect, RuleSet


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


class RulesQuery(Shape):
    tier: Tier = "project"


class RulesVersion(RulesQuery):
    version: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None


class RulesListing(RulesQuery, Paged):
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


_RULES = {"rules": [{"name": "review-health", "match": {"namespace": ["health"], "role": ["agent"]}, "effect": "hold"}]}
_TRIAL = {"memory": {"text": "Is allergic to penicillin.", "user_id": "u1", "namespace": "health"}, "project": _RULES}


@route("GET /policy", Role.ADMIN, {200: Rules})
def get_rules(actor: Actor, query: RulesVersion) -> Rules:
    """Read the project's or the workspace's rules."""
    return Rules.model_validate(rulebook.get_rules(actor, query.tier, version=query.version))


@route("PUT /policy", Role.ADMIN, {200: Rules}, example=_RULES)
def set_rules(actor: Actor, query: RulesQuery, body: NewRules) -> Rules:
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
    page = paginate(decisions_in(actor, query.scope).filter(**named), NEWEST_FIRST, query)
    return listed(page, lambda row: Decision.model_validate(vars(row) | owner(row.scope)))
