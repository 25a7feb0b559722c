"""Policy's past: the versions of the rules, and what they decided."""

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Scoped, Shape
from keepwell.interfaces.dashboard.pages.policy.drafts import Version
from keepwell.interfaces.dashboard.pages.policy.wording import changes, rules_in
from keepwell.interfaces.dashboard.replies import Done, View
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.signers import signers
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.actions import ledger_writes
from keepwell.store.policy import rulebook
from keepwell.store.policy.rulebook import Tier
from keepwell.store.policy.rules import Effect, RuleSet


class Listing(Paged):
    tier: Tier = "project"


class Pair(Shape):
    tier: Tier = "project"
    before: Version | None = None
    """The one before `after`, unless given."""
    after: Version


class Rollback(Shape):
    tier: Tier
    to: Version
    version: Version
    """The one that was in force when the page was made."""


class Decisions(Scoped, Paged):
    effect: Effect | None = None


@page("policy/versions", Role.ADMIN)
def policy_versions(visit: Visit, query: Listing) -> View:
    found = paginate(rulebook.versions(visit.actor, query.tier), ["-version"], query)
    names = signers(visit.actor, (row.created_by["key_id"] for row in found.rows))
    rows = [(row, names.name(row.created_by["key_id"])) for row in found.rows]
    return View("policy/versions.html", _history(visit, query.tier) | {"page": found, "rows": rows})


@page("policy/compare", Role.ADMIN)
def policy_comparison(visit: Visit, query: Pair) -> View:
    numbers = (max(query.after - 1, 0) if query.before is None else query.before, query.after)
    before, after = (rulebook.get_rules(visit.actor, query.tier, version=number) for number in numbers)
    shown = {"before": before.version, "after": after.version, "changes": changes(rules_in(before), rules_in(after))}
    return View("policy/comparison.html", _history(visit, query.tier) | shown)


@action("policy/roll-back", Role.ADMIN)
def roll_back_rules(visit: Visit, form: Rollback) -> Done:
    wanted = RuleSet(rules=rulebook.get_rules(visit.actor, form.tier, version=form.to).rules)
    detail = "Its rules are saved as a new version, and judge every write from now on."
    visit.confirm(f"Roll back to version {form.to}?", detail, button="Roll back")
    saved = rulebook.set_rules(visit.actor, form.tier, wanted, expected_version=form.version)
    said = f"The rules of version {form.to} are in force, as version {saved.version}."
    return Done(said, visit.url("policy", tier=form.tier))


@page("policy/decisions", Role.ADMIN)
def policy_decisions(visit: Visit, query: Decisions) -> View:
    rows = ledger_writes.decisions(visit.actor, query.scope)
    found = paginate(rows.filter(effect=query.effect) if query.effect else rows, NEWEST_FIRST, query)
    return View("policy/decisions.html", {"page": found, "query": query, "effects": list(Effect), "tab": "decisions"})


def _history(visit: Visit, tier: Tier) -> dict[str, object]:
    editable = tier == "project" or visit.actor.has(Role.OWNER)
    latest = rulebook.get_rules(visit.actor, tier).version
    return {"tier": tier, "tab": "versions", "latest": latest, "editable": editable}
