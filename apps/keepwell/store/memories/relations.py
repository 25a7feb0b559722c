"""The entities that a memory names, and the typed relations that it states."""

import re
import unicodedata
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from keepwell.core import limits
from keepwell.core.shapes import Flag, Shape

EntityType = Literal["person", "place", "organisation", "animal", "thing", "activity", "event", "topic"]

USER = "user"
"""The name of a speaker who has none."""

# A subject has one of each of these at a time. Any other predicate takes many objects.
ONE_AT_A_TIME = {
    "lives_in",
    "works_at",
    "works_as",
    "studies_at",
    "reports_to",
    "named",
    "aged",
    "born_in",
    "born_on",
    "has_partner",
    "has_manager",
    "has_email",
    "has_phone",
    "has_address",
    "has_time_zone",
    "has_diet",
}
ONE_AT_A_TIME_FAMILIES = ("favourite_", "prefers_", "current_")


def name_key(name: str) -> str:
    """Returns the name without case, accents, a leading article or outer punctuation, to compare it by."""
    folded = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).casefold().replace("’", "'")
    return re.sub(r"^(the|an?) (?=\S)", "", " ".join(folded.split())).strip(" .,!?\"'") or folded


def first_word(key: str) -> str:
    return key.partition(" ")[0][: limits.ID_CHARACTERS]


class Mention(Shape):
    name: Annotated[str, Field(pattern=r"\S", max_length=limits.ID_CHARACTERS)]
    type: EntityType = "thing"
    known_as: Annotated[str, Field(pattern=r"\S", max_length=limits.ID_CHARACTERS)] | None = None
    """The name of the entity that it means, if that is another."""

    @property
    def key(self) -> str:
        return name_key(self.known_as or self.name)


def _named(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


def _snake(value: object) -> object:
    return re.sub(r"[\s-]+", "_", value.strip().lower()) if isinstance(value, str) else value


Named = Annotated[Mention, BeforeValidator(_named, json_schema_input_type=Mention | str)]
# The length is not in the pattern, where it would compile the set of Unicode's letters 64 times over.
Predicate = Annotated[str, Field(pattern=r"^\w+$", max_length=64), BeforeValidator(_snake)]


class Stance(NamedTuple):
    """A stance is the answer that a memory gives to the question of its slot."""

    answer: str
    negated: bool = False
    unsure: bool = False

    def opposes(self, other: "Stance") -> bool:
        """Tells whether the two cannot both be true: one denies the other, or they assert different answers."""
        if self.answer == other.answer:
            return self.negated != other.negated
        return not self.negated and not other.negated


class Relation(Shape):
    subject: Named
    predicate: Predicate
    """Such as `lives_in`, `likes` or `causes`."""
    object: Named
    negated: Flag = False
    """It does not hold, or no longer does."""
    exclusive: Flag | None = None
    """Whether the subject has one object at a time. Unless given, the predicate decides."""
    unsure: Flag = False
    """It may not replace what it seems to contradict, so both are kept and flagged."""

    @property
    def one_at_a_time(self) -> bool:
        usually = self.predicate in ONE_AT_A_TIME or self.predicate.startswith(ONE_AT_A_TIME_FAMILIES)
        return usually if self.exclusive is None else self.exclusive

    @property
    def question(self) -> tuple[str, ...]:
        """Returns what the relation is an answer to, such as where Ana lives. Answers to one question compete."""
        if self.one_at_a_time:
            return (self.subject.key, self.predicate)
        return (self.subject.key, self.predicate, self.object.key)

    @property
    def stance(self) -> Stance:
        return Stance(self.object.key, self.negated, self.unsure)

    def describe(self) -> str:
        statement = f"{self.subject.name} {self.predicate.replace('_', ' ')} {self.object.name}."
        return f"It is not so that {statement}" if self.negated else statement
