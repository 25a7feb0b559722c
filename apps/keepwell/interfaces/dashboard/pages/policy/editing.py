"""Policy: edit the rules, try them on a write, and save them."""

from typing import Any, get_args

from keepwell.core.actor import Origin, Role
from keepwell.core.errors import Conflict
from keepwell.core.scope import Level
from keepwell.core.shapes import Shape
from keepwell.interfaces.dashboard import forms
from keepwell.interfaces.dashboard.key_names import key_names
from keepwell.interfaces.dashboard.pages.policy import drafts, wording
from keepwell.interfaces.dashboard.pages.policy.drafts import CHOICES, Draft, Step
from keepwell.interfaces.dashboard.pages.policy.wording import rules_in
from keepwell.interfaces.dashboard.replies import Done, Fragment, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.actions.dry_run import Trial, dry_run
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories.kinds import Kind
from keepwell.store.policy import rulebook
from keepwell.store.policy.rulebook import Tier
from keepwell.store.policy.rules import Action, Effect, PersonalData, Rule, RuleSet
from keepwell.store.policy.verdicts import DEFAULTS


class TierQuery(Shape):
    tier: Tier = "project"


class DryRunForm(Draft):
    text: str
    action: Action = "create"
    role: Role = Role.AGENT
    scope: Level = "user"
    namespace: str | None = None
    kind: Kind | None = None
    origin: Origin | None = None
    confidence: float | None = None
    target_origin: Origin = Origin.USER


@page("policy", Role.ADMIN)
def policy(visit: Visit, query: TierQuery) -> Render:
    saved = rulebook.get_rules(visit.actor, query.tier)
    defaults = [(one, wording.sentence(one.rule)) for one in DEFAULTS]
    context = {"tab": query.tier, "defaults": defaults, "choices": CHOICES}
    return Render("policy/page.html", _editor_context(visit, query.tier, saved.version, rules_in(saved)) | context)


@action("policy/edit", Role.ADMIN)
def edit_rules(visit: Visit, form: Step) -> Fragment:
    rules, position = drafts.apply_step(form)
    context = _editor_context(visit, form.tier, form.version, rules) | {"position": position, "move": form.move}
    if form.move == "open":
        context |= _rule_context(rules[position] if position < len(rules) else None)
    return Fragment("policy/editor.html", context)


@action("policy/save", Role.ADMIN)
def save_rules(visit: Visit, form: Draft) -> Done | Fragment:
    rules = form.rules
    try:
        saved = rulebook.set_rules(visit.actor, form.tier, RuleSet(rules=rules), expected_version=form.version)
    except Conflict:
        return Fragment("policy/editor.html", _editor_context(visit, form.tier, form.version, rules))
    return Done(f"The rules are saved as version {saved.version}.", visit.url("policy", tier=form.tier))


@action("policy/try", Role.ADMIN)
def try_rules(visit: Visit, form: DryRunForm) -> Fragment:
    owner = {"shared": form.scope} if form.scope in ("project", "workspace") else {f"{form.scope}_id": "example"}
    content = form.model_dump(include={"text", "namespace", "kind", "origin", "confidence"}, exclude_none=True)
    memory = forms.validate(NewMemory, content | owner)
    trial = Trial(memory=memory, role=form.role, action=form.action, target_origin=form.target_origin)
    forecasts = {"With the saved rules": dry_run(visit.actor, trial)}
    if form.rules != rules_in(rulebook.get_rules(visit.actor, form.tier)):
        edited = trial.model_copy(update={form.tier: RuleSet(rules=form.rules)})
        forecasts = {"With your changes": dry_run(visit.actor, edited)} | forecasts
    return Fragment("policy/forecasts.html", {"forecasts": forecasts})


def _editor_context(visit: Visit, tier: Tier, version: int, rules: list[Rule]) -> dict[str, Any]:
    base = rulebook.get_rules(visit.actor, tier, version=version)
    latest = rulebook.get_rules(visit.actor, tier)
    changes = wording.changes(rules_in(base), rules)
    context = {
        "tier": tier,
        "version": version,
        "draft": drafts.as_json(rules),
        "listed": changes[: len(rules)],
        "removed": changes[len(rules) :],
        "unsaved": rules != rules_in(base),
        "editable": tier == "project" or visit.actor.has(Role.OWNER),
    }
    if latest.version == version:
        return context
    key_id = latest.created_by["key_id"]
    their_changes = [one for one in wording.changes(rules_in(base), rules_in(latest)) if one.how]
    return context | {"newer": latest, "author": key_names(visit.actor, [key_id]).name(key_id), "theirs": their_changes}


def _rule_context(rule: Rule | None) -> dict[str, Any]:
    match = dict(rule.match) if rule else {}
    return {
        "rule": rule,
        "namespaces": "\n".join(match.get("namespace") or []),
        "conditions": [(name, values, match.get(name) or []) for name, values in CHOICES.items()],
        "effects": list(Effect),
        "treatments": get_args(PersonalData),
    }
