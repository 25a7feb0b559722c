"""What policy says to one write. Nothing here touches the database."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NamedTuple

from keepwell.core.actor import Origin, Role
from keepwell.core.scope import Scope
from keepwell.store.memories.kinds import Kind
from keepwell.store.policy.rules import Action, Effect, Match, Rule

NO_RULE = "default:allow"


@dataclass(frozen=True)
class Write:
    """Describes a write by all that rules can match."""

    action: Action
    role: Role
    origin: Origin
    """The origin of what is being written."""
    scope: Scope
    namespace: str
    kind: Kind
    confidence: float | None = None
    """This is None if the write asserts nothing new."""
    target_origin: Origin | None = None
    """The origin of the memory that the write changes."""
    has_personal_data: bool = False
    for_sign_off: bool = False
    """The write is a proposal, which has no effect until an admin signs it off."""


@dataclass(frozen=True)
class Verdict:
    effect: Effect
    rule: str
    why: str = ""
    default_expiry: timedelta | None = None
    retention: timedelta | None = None
    redact_personal_data: bool = False
    screens_personal_data: bool = False
    """A rule holds writes that have personal data, so the caller must look for some and ask again."""


class Cited(NamedTuple):
    """Holds a rule with the name under which decisions record it."""

    citation: str
    rule: Rule


@dataclass(frozen=True)
class Rulebook:
    workspace: Sequence[Cited] = ()
    project: Sequence[Cited] = ()


class Default(NamedTuple):
    rule: Rule
    overridden_by: str
    """A rule overrides this default only by naming this field, so that a broad `allow` opens nothing by accident."""
    why: str


_SHARED = ["project", "workspace"]
DEFAULTS = [
    Default(Rule.model_validate({"name": name, "match": match, "effect": effect}), overridden_by, why)
    for name, match, effect, overridden_by, why in [
        (
            "policy-namespace",
            {"namespace": "policy", "origin": ["user", "model", "external"]},
            "refuse",
            "namespace",
            "The namespace `policy` takes only origin `admin`.",
        ),
        (
            "shared-procedures",
            {"kind": "procedural", "scope": _SHARED, "role": "agent", "action": ["update", "supersede", "delete"]},
            "refuse",
            "kind",
            "Shared procedures are read-only to agents.",
        ),
        ("external", {"origin": "external"}, "hold", "origin", "External memories wait for review."),
        (
            "agent-shared",
            {"scope": _SHARED, "role": "agent"},
            "hold",
            "scope",
            "An agent's shared memories wait for review.",
        ),
    ]
]


def decide(rulebook: Rulebook, write: Write) -> Verdict:
    """Returns the strictest verdict of the built-in rules, the defaults, and the rules that admins wrote.

    Of each rule set, only the first effect that matches counts. Conditions, expiries and redaction come from every rule
    that matches.
    """
    matching = [
        [cited for cited in rules if matches(cited.rule.match, write)]
        for rules in (rulebook.workspace, rulebook.project)
    ]
    firsts: list[Cited] = []
    for rules in matching:
        with_effect = [cited for cited in rules if cited.rule.effect]
        firsts += with_effect[:1]
    every = [cited for rules in matching for cited in rules]
    verdicts = [
        *_built_in(write),
        *(Verdict(rule.effect, name, f"The rule {rule.name!r} says so.") for name, rule in firsts if rule.effect),
        # A proposal needs no defaults: it is always held, and has origin `admin` by the time that it is accepted.
        *([] if write.for_sign_off else _defaults(write, [cited.rule for cited in firsts])),
        *_conditions(write, every),
        Verdict(Effect.ALLOW, NO_RULE),
    ]
    expiring = [rule for _, rule in every if rule.match.namespace or not holds_rulings(write.namespace, write.scope)]
    return replace(
        strictest(verdicts),
        default_expiry=_shortest(rule.default_expiry_days for rule in expiring),
        retention=_shortest(rule.retention_days for rule in expiring),
        redact_personal_data=any(rule.personal_data == "redact" for _, rule in every),
        screens_personal_data=any(rule.personal_data == "hold" for _, rule in every),
    )


def holds_rulings(namespace: str, scope: Scope) -> bool:
    """Tells whether standing rules or the project's decisions are kept here.

    Only a policy rule that names the namespace may give those an expiry.
    """
    return namespace == "policy" or (namespace == "decisions" and scope.shared == "project")


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=lambda verdict: verdict.effect.strictness)


def matches(match: Match, write: Write) -> bool:
    for name, wanted in match:
        if wanted is not None:
            actual = write.scope.levels if name == "scope" else [getattr(write, name)]
            if set(wanted).isdisjoint(actual):
                return False
    return True


def _built_in(write: Write) -> Iterable[Verdict]:
    """Yields the verdicts that no rule can loosen."""
    if write.role.rank < Role.AGENT.rank:
        yield Verdict(Effect.REFUSE, "built-in:readers", "A reader's key cannot write.")
    if write.role.rank < Role.ADMIN.rank and write.target_origin == Origin.ADMIN:
        yield Verdict(Effect.REFUSE, "built-in:admin-memory", "Only admin keys may change memory of origin `admin`.")
    if write.role.rank < Role.ADMIN.rank and write.origin == Origin.ADMIN:
        yield Verdict(Effect.REFUSE, "built-in:admin-origin", "Only admin and owner keys may claim origin `admin`.")
    if write.role != Role.OWNER and write.scope.shared == "workspace":
        yield Verdict(Effect.REFUSE, "built-in:workspace", "Only owner keys may change what the workspace shares.")
    if write.for_sign_off:
        yield Verdict(Effect.HOLD, "built-in:sign-off", "Decisions and rules wait for an admin's sign-off.")


def _defaults(write: Write, chosen: Sequence[Rule]) -> Iterable[Verdict]:
    for rule, overridden_by, why in DEFAULTS:
        overridden = any(getattr(other.match, overridden_by) for other in chosen)
        if rule.effect and not overridden and matches(rule.match, write):
            yield Verdict(rule.effect, f"default:{rule.name}", why)


def _conditions(write: Write, rules: Sequence[Cited]) -> Iterable[Verdict]:
    for citation, rule in rules:
        if write.confidence is not None and write.confidence < (rule.min_confidence or 0):
            yield Verdict(Effect.REFUSE, citation, f"The rule {rule.name!r} needs confidence {rule.min_confidence}.")
        if write.has_personal_data and rule.personal_data == "hold":
            yield Verdict(Effect.HOLD, citation, f"The rule {rule.name!r} holds personal data for review.")


def _shortest(days: Iterable[float | None]) -> timedelta | None:
    return min((timedelta(days=number) for number in days if number), default=None)
