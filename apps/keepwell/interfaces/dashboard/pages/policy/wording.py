"""Puts rules, and the differences between two sets of them, into words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from keepwell.core.actor import Actor
from keepwell.store.policy import rulebook
from keepwell.store.policy.models import RuleSetVersion
from keepwell.store.policy.rulebook import Tier
from keepwell.store.policy.rules import Rule, RuleSet
from keepwell.store.policy.verdicts import DEFAULTS

_OUTCOMES = {
    "effect": "{}",
    "min_confidence": "refuse if confidence is below {:.12g}",
    "default_expiry_days": "expire after {:.12g} days by default",
    "retention_days": "keep for {:.12g} days at most",
    "personal_data": "{} personal data",
}
_BUILT_IN_REASONS = {f"default:{one.rule.name}": one.why for one in DEFAULTS} | {
    "built-in:sign-off": "Decisions and rules wait for an admin's sign-off.",
    "built-in:reported-wrong": "Someone reported this memory as wrong.",
}


@dataclass(frozen=True)
class Citation:
    name: str
    sentence: str = ""
    tier: Tier | None = None
    version: int | None = None


@dataclass(frozen=True)
class Change:
    name: str
    how: str
    before: str
    after: str


def rules_in(row: RuleSetVersion) -> list[Rule]:
    return RuleSet(rules=row.rules).rules


def sentence(rule: Rule) -> str:
    conditions = " and ".join(f"{name} is {' or '.join(values)}" for name, values in rule.match if values)
    outcomes = ", ".join(
        words.format(value) for name, words in _OUTCOMES.items() if (value := getattr(rule, name)) is not None
    )
    return f"When {conditions}: {outcomes}." if conditions else f"For every write: {outcomes}."


def cited(actor: Actor, citation: str, *, shared: str) -> Citation:
    """Looks up the rule that a decision cites, in the version that made the decision."""
    parts = re.fullmatch(r"(project|workspace)@(\d{1,9}):(.*)", citation, re.DOTALL)
    # A memory that the workspace shares may have been held by another project's rule, which is not looked up here.
    if parts is None or (shared, parts[1]) == ("workspace", "project"):
        return Citation(citation, _BUILT_IN_REASONS.get(citation, ""))
    tier: Tier = "project" if parts[1] == "project" else "workspace"
    for row in rulebook.versions(actor, tier).filter(version=int(parts[2])):
        for rule in rules_in(row):
            if rule.name == parts[3]:
                return Citation(rule.name, sentence(rule), tier, row.version)
    return Citation(citation)


def changes(before: Sequence[Rule], after: Sequence[Rule]) -> list[Change]:
    """Returns an entry for every rule of the later set, in its order, and then for each rule that was removed."""
    old = {rule.name: rule for rule in before}
    new = {rule.name: rule for rule in after}
    blocks = SequenceMatcher(None, list(old), list(new), autojunk=False).get_matching_blocks()
    in_place = {rule.name for block in blocks for rule in after[block.b : block.b + block.size]}

    def change(name: str) -> Change:
        if name not in old:
            return Change(name, "added", "", sentence(new[name]))
        if name not in new:
            return Change(name, "removed", sentence(old[name]), "")
        how = []
        if old[name] != new[name]:
            how.append("changed")
        if name not in in_place:
            how.append("moved")
        return Change(name, " and ".join(how), sentence(old[name]), sentence(new[name]))

    return [change(name) for name in new | old]
