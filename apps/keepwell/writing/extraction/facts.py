"""What both extractors take, and what both give."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, Protocol

from keepwell.core.actor import Origin
from keepwell.language.inference.chat import Usage
from keepwell.store.memories.relations import Mention, Relation
from keepwell.writing.extraction.endings import Ending


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    said_at: datetime
    """In the speaker's own offset."""
    speaker: str = ""
    fresh: bool = True
    """False for an earlier turn, which is there only to be referred to and yields no facts."""

    def __post_init__(self) -> None:
        # The parser and the word lists know composed accents only.
        object.__setattr__(self, "text", unicodedata.normalize("NFC", self.text))
        object.__setattr__(self, "speaker", unicodedata.normalize("NFC", self.speaker))


@dataclass(frozen=True)
class Fact:
    text: str
    """One statement that can be read alone, in the third person."""
    turns: tuple[int, ...]
    """The indexes of the turns that state it. The last gives its time."""
    kind: Literal["semantic", "episodic"] = "semantic"
    origin: Origin = Origin.USER
    confidence: float = 1
    occurred: tuple[date, date] | None = None
    relations: tuple[Relation, ...] = ()
    """The first relation of a semantic fact is its claim: it retires, and is retired by, those that oppose it."""
    entities: tuple[Mention, ...] = ()
    """Others that it names."""


@dataclass(frozen=True)
class News:
    """A fact that says what it ends. One that is not among the facts too is worth keeping only if it ends something."""

    fact: Fact
    speaker: str
    """What the facts call whoever said it."""
    endings: tuple[Ending, ...]


@dataclass(frozen=True)
class Rejection:
    """A fact that was proposed and is not to be stored. Chatter that was never a candidate is not one."""

    text: str
    reason: str


@dataclass
class Extraction:
    facts: list[Fact] = field(default_factory=list)
    """In the order in which they were said."""
    rejected: list[Rejection] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    news: list[News] = field(default_factory=list)

    def told(self) -> list[tuple[Fact, list[News], bool]]:
        """The facts and then the rest of the news: each with its news, and whether it is worth keeping anyway."""
        told: dict[tuple[str, tuple[int, ...]], tuple[Fact, list[News], bool]] = {}
        for news in self.news:
            told.setdefault((news.fact.text, news.fact.turns), (news.fact, [], False))[1].append(news)
        kept = [(fact, told.pop((fact.text, fact.turns), (fact, [], True))[1], True) for fact in self.facts]
        return [*kept, *told.values()]


class Extractor(Protocol):
    name: str

    def extract(self, turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Extraction:
        """Raises `Unavailable` if another attempt may work. Calls `checkpoint` between slow steps."""
