"""The history of policy: the versions of the rules, and the decisions that they made."""

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Scoped, Shape
from keepwell.interfaces.dashboard.key_names import key_names
from keepwell.interfaces.dashboard.pages.policy.drafts import Version
from keepwell.interfaces.dashboard.pages.policy.wording import changes, rules_in
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.policy import rulebook
from keepwell.store.policy.decisions import decisions_in
from keepwell.store.policy.rulebook import Tier
from keepwell.store.policy.rules import Effect, RuleSet


class Listing(Paged):
    tier: Tier = "project"


class VersionPair(Shape):
    tier: Tier = "project"
    before: Version | None = None
    """It defaults to the version before `after`."""
    after: Version


class Rollback(Shape):
    tier: Tier
    to: Version
    version: Version
    """The version that was in force when the page was rendered."""


class Decisions(Scoped, Paged):
    effect: Effect | None = None


@page("policy/versions", Role.ADMIN)
def policy_versions(visit: Visit, query: Listing) -> Render:
    found = paginate(rulebook.versions(visit.actor, query.tier), ["-version"], query)
    names = key_names(visit.actor, (row.created_by["key_id"] for row in found.rows))
    rows = [(row, names.name(row.created_by["key_id"])) for row in found.rows]
    return Render("policy/versions.html", _history_context(visit, query.tier) | {"page": found, "rows": rows})


@page("policy/compare", Role.ADMIN)
def policy_comparison(visit: Visit, query: VersionPair) -> Render:
    earlier = max(query.after - 1, 0) if query.before is None else query.before
    before = rulebook.get_rules(visit.actor, query.tier, version=earlier)
    after = rulebook.get_rules(visit.actor, query.tier, version=query.after)
    context = {"before": before.version, "after": after.version, "changes": changes(rules_in(before), rules_in(after))}
    return Render("policy/comparison.html", _history_context(visit, query.tier) | context)


@action("policy/roll-back", Role.ADMIN)
def roll_back_rules(visit: Visit, form: Rollback) -> Done:
    wanted = RuleSet(rules=rulebook.get_rules(visit.actor, form.tier, version=form.to).rules)
    detail = "Its rules are saved as a new version, and judge every write from now on."
    visit.confirm(f"Roll back to version {form.to}?", detail, button="Roll back")
    saved = rulebook.set_rules(visit.actor, form.tier, wanted, expected_version=form.version)
    message = f"The rules of version {form.to} are in force, as version {saved.version}."
    return Done(message, visit.url("policy", tier=form.tier))


@page("policy/decisions", Role.ADMIN)
def policy_decisions(visit: Visit, query: Decisions) -> Render:
    rows = decisions_in(visit.actor, query.scope)
    found = paginate(rows.filter(effect=query.effect) if query.effect else rows, NEWEST_FIRST, query)
    return Render("policy/decisions.html", {"page": found, "query": query, "effects": list(Effect), "tab": "decisions"})


def _history_context(visit: Visit, tier: Tier) -> dict[str, object]:
    editable = tier == "project" or visit.actor.has(Role.OWNER)
    latest = rulebook.get_rules(visit.actor, tier).version
    return {"tier": tier, "tab": "versions", "latest": latest, "editable": editable}
