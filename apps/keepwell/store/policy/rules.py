"""The rules that admins write."""

from enum import StrEnum
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from keepwell.core import limits
from keepwell.core.actor import Origin, Role
from keepwell.core.scope import Level
from keepwell.core.shapes import Days, Name, Shape, Share
from keepwell.store.memories.kinds import Kind

Action = Literal["create", "update", "supersede", "delete"]
PersonalData = Literal["keep", "redact", "hold"]


class Effect(StrEnum):
    ALLOW = "allow"
    HOLD = "hold"
    REFUSE = "refuse"

    @property
    def strictness(self) -> int:
        return list(Effect).index(self)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _lowercased(value: object) -> object:
    """Accepts fixed values, such as `hold`, in any letter case, since rule files are typed by hand."""
    if isinstance(value, list):
        return [_lowercased(member) for member in value]
    return value.strip().lower() if isinstance(value, str) else value


T = TypeVar("T")
Word = Annotated[T, BeforeValidator(_lowercased)]
AnyOf = Annotated[list[T], Field(min_length=1, max_length=100), BeforeValidator(_listed)]


class Match(Shape):
    """A write matches when every field that is given lists its value."""

    namespace: AnyOf[Name] | None = None
    kind: AnyOf[Word[Kind]] | None = None
    scope: AnyOf[Word[Level]] | None = None
    origin: AnyOf[Word[Origin]] | None = None
    role: AnyOf[Word[Role]] | None = None
    action: AnyOf[Word[Action]] | None = None


class Rule(Shape):
    name: Name
    match: Match = Match()
    effect: Word[Effect] | None = None
    min_confidence: Share | None = None
    """Less confident writes are refused."""
    default_expiry_days: Days | None = None
    """For writes that set no `expires_at`."""
    retention_days: Days | None = None
    """No memory outlives its creation, or its latest repeat, by longer."""
    personal_data: Word[PersonalData] | None = None

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if all(value is None for name, value in self if name not in ("name", "match")):
            raise ValueError("needs an effect, min_confidence, default_expiry_days, retention_days or personal_data")
        return self


class RuleSet(Shape):
    rules: Annotated[list[Rule], Field(max_length=limits.RULES)]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [rule.name for rule in self.rules]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two rules are named {name!r}")
        return self
