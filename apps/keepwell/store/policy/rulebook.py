"""Keeps the versions of a workspace's and a project's rules."""

from typing import Literal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core.actor import Actor, Role
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, NotFound
from keepwell.core.scope import Scope
from keepwell.store.policy.models import RuleSetVersion
from keepwell.store.policy.rules import Rule, RuleSet
from keepwell.store.policy.verdicts import Cited, Rulebook
from keepwell.workspaces.audit import log

Tier = Literal["workspace", "project"]


def rulebook_of(actor: Actor) -> Rulebook:
    """Returns the latest rules of the actor's workspace and project."""
    latest = RuleSetVersion.objects.filter(realm_id__in=actor.realms).order_by("realm_id", "-version")
    found = {row.realm_id: row for row in latest.distinct("realm_id")}

    def cited(tier: Tier) -> list[Cited]:
        row = found.get(_realm(actor, tier))
        return cite(f"{tier}@{row.version}", RuleSet(rules=row.rules).rules) if row else []

    return Rulebook(cited("workspace"), cited("project"))


def cite(source: str, rules: list[Rule]) -> list[Cited]:
    return [Cited(f"{source}:{rule.name}", rule) for rule in rules]


def versions(actor: Actor, tier: Tier) -> QuerySet[RuleSetVersion]:
    actor.require_whole_project("Reading rules")
    return RuleSetVersion.objects.filter(realm_id=_realm(actor, tier))


def get_rules(actor: Actor, tier: Tier, *, version: int | None = None) -> RuleSetVersion:
    """Returns one version of the rules, by default the latest. Version 0 is the empty set that everyone starts with."""
    rows = versions(actor, tier).order_by("-version")
    found = (rows if version is None else rows.filter(version=version)).first()
    if found is None and version:
        raise NotFound(f"The {tier}'s rules have no version {version}.")
    return found or RuleSetVersion(version=0, rules=[])


@transaction.atomic
def set_rules(actor: Actor, tier: Tier, rule_set: RuleSet, *, expected_version: int | None = None) -> RuleSetVersion:
    if tier == "workspace":
        actor.require(Role.OWNER, "Changing the workspace's rules")
    realm_id = _realm(actor, tier)
    lock(f"rules {realm_id}")
    current = get_rules(actor, tier)
    if expected_version not in (None, current.version):
        raise Conflict(f"The rules are at version {current.version}, not {expected_version}.", code="version_conflict")
    rules = [rule.model_dump(mode="json", exclude_none=True) for rule in rule_set.rules]
    if rules == current.rules:
        return current
    log.record(actor, "policy.changed", realm_id=realm_id, tier=tier, version=current.version + 1)
    return RuleSetVersion.objects.create(
        realm_id=realm_id, version=current.version + 1, rules=rules, created_by=actor.signature.as_json()
    )


def _realm(actor: Actor, tier: Tier) -> UUID:
    return actor.realm_of(Scope(shared=tier))
