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
_STANDING = {f"default:{one.rule.name}": one.why for one in DEFAULTS} | {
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
    """The rule that a decision names, as it then was."""
    parts = re.fullmatch(r"(project|workspace)@(\d{1,9}):(.*)", citation, re.DOTALL)
    # What the workspace shares may have been held by another project's rule.
    if parts is None or (shared, parts[1]) == ("workspace", "project"):
        return Citation(citation, _STANDING.get(citation, ""))
    tier: Tier = "project" if parts[1] == "project" else "workspace"
    for row in rulebook.versions(actor, tier).filter(version=int(parts[2])):
        for rule in rules_in(row):
            if rule.name == parts[3]:
                return Citation(rule.name, sentence(rule), tier, row.version)
    return Citation(citation)


def changes(before: Sequence[Rule], after: Sequence[Rule]) -> list[Change]:
    """Every rule of the later set in its order, and then those that are gone."""
    old, new = ({rule.name: rule for rule in rules} for rules in (before, after))
    runs = SequenceMatcher(None, list(old), list(new), autojunk=False).get_matching_blocks()
    in_place = {rule.name for run in runs for rule in after[run.b : run.b + run.size]}

    def how(name: str) -> str:
        if name not in old or name not in new:
            return "added" if name in new else "removed"
        return " and ".join(["changed"] * (old[name] != new[name]) + ["moved"] * (name not in in_place))

    return [
        Change(name, how(name), *(sentence(side[name]) if name in side else "" for side in (old, new)))
        for name in new | old
    ]
