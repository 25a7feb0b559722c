"""Applies edits to a draft of the rules. The draft is a hidden field of the form, and is stored only when saved."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from keepwell.core.actor import Origin, Role
from keepwell.core.errors import Invalid
from keepwell.core.scope import Level
from keepwell.core.shapes import Shape
from keepwell.core.storable import read_json
from keepwell.interfaces.dashboard import forms
from keepwell.store.memories.kinds import Kind
from keepwell.store.policy.rulebook import Tier
from keepwell.store.policy.rules import Action, Match, Rule, RuleSet

Version = Annotated[int, Field(ge=0, le=2**31 - 1)]
Move = Literal["open", "up", "down", "remove", "apply", "cancel"]

CHOICES: dict[str, list[str]] = {
    "action": list(get_args(Action)),
    "kind": list(get_args(Kind)),
    "scope": list(get_args(Level)),
    "origin": list(Origin),
    "role": list(Role),
}


class Draft(Shape):
    tier: Tier
    version: Version
    """The saved version that the editing began from."""
    draft: str

    @property
    def rules(self) -> list[Rule]:
        return forms.validate(RuleSet, read_json(self.draft, field="draft")).rules


class Step(Draft):
    """A button that was pressed, with the fields of the rule that is open. `Rule` validates their values."""

    step: Annotated[str, Field(pattern=rf"^({'|'.join(get_args(Move))}) [0-9]{{1,3}}$")]
    name: str = ""
    namespace: str = ""
    action: list[str] = []
    kind: list[str] = []
    scope: list[str] = []
    origin: list[str] = []
    role: list[str] = []
    effect: str | None = None
    min_confidence: float | None = None
    default_expiry_days: float | None = None
    retention_days: float | None = None
    personal_data: str | None = None

    @property
    def move(self) -> str:
        return self.step.split()[0]

    @property
    def position(self) -> int:
        return int(self.step.split()[1])


def as_json(rules: list[Rule]) -> str:
    return RuleSet(rules=rules).model_dump_json(exclude_none=True)


def apply_step(step: Step) -> tuple[list[Rule], int]:
    """Returns the rules after a step, and the new position of its rule. A new rule's position is after the last."""
    rules = step.rules
    position = step.position
    new_position = position + {"up": -1, "down": 1}.get(step.move, 0)
    may_be_new = step.move in ("open", "apply", "cancel")
    positions = range(len(rules) + 1 if may_be_new else len(rules))
    if position not in positions or new_position not in positions:
        raise Invalid("There is no rule at that place.")
    if step.move == "apply":
        rules[position : position + 1] = [_rule(step, rules[position].match if position < len(rules) else Match())]
    elif step.move == "remove":
        del rules[position]
    elif position != new_position:
        rules.insert(new_position, rules.pop(position))
    return forms.validate(RuleSet, {"rules": rules}).rules, new_position


def _rule(step: Step, old: Match) -> Rule:
    outcomes = step.model_dump(include=set(Rule.model_fields) - {"name", "match"}, exclude_none=True)
    if not outcomes:
        raise Invalid("Say what the rule does: choose an effect, or fill in one of the fields beside it.")
    typed = forms.lines(step.namespace)
    # A namespace from a rules file may have spaces or line breaks that the field would lose, so keep it if unedited.
    namespaces = old.namespace if step.namespace == "\n".join(old.namespace or []) else typed
    match = {name: getattr(step, name) or None for name in CHOICES} | {"namespace": namespaces or None}
    return forms.validate(Rule, {"name": step.name, "match": match, **outcomes})
