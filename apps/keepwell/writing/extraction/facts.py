"""The input and output types that the local extractor and the LLM extractor share."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, Protocol

from keepwell.core.actor import Origin
from keepwell.language.inference.chat import Usage
from keepwell.language.marking.marks import Mark
from keepwell.store.memories.relations import Mention, Relation
from keepwell.writing.extraction.endings import Ending


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    said_at: datetime
    """The time, in the speaker's own UTC offset."""
    speaker: str = ""
    fresh: bool = True
    """False for an earlier turn, which is there only to be referred to and yields no facts."""
    unread: bool = False
    """True for an earlier turn whose own job has not yet looked for what is private in it."""
    private: bool = False
    """Whether it has already been hidden as private."""
    by_proxy: bool = False
    """Whether it was written by someone else, on the user's account."""
    marks: tuple[Mark, ...] = ()
    """The statements in it that the model found worth keeping."""
    foreign: bool = False
    """Whether it is in a language other than English."""

    def __post_init__(self) -> None:
        # The parser and the word lists know composed accents only.
        object.__setattr__(self, "text", unicodedata.normalize("NFC", self.text))
        object.__setattr__(self, "speaker", unicodedata.normalize("NFC", self.speaker))


@dataclass(frozen=True)
class Fact:
    text: str
    """One statement that can be read alone."""
    turns: tuple[int, ...]
    """The indexes of the turns that state it. The last gives its time."""
    kind: Literal["semantic", "episodic"] = "semantic"
    origin: Origin = Origin.USER
    confidence: float = 1
    occurred: tuple[date, date] | None = None
    relations: tuple[Relation, ...] = ()
    """The first relation of a semantic fact is its claim: it retires, and is retired by, those that oppose it."""
    entities: tuple[Mention, ...] = ()
    """The other entities that it names."""
    sort: str | None = None


@dataclass(frozen=True)
class News:
    """A fact that ends earlier memories. Unless it is also among the facts, it is kept only if it does end one."""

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

    def with_news(self) -> list[tuple[Fact, list[News], bool]]:
        """Returns each fact with its news, and whether it is worth keeping even if it ends nothing.

        The facts come first, and then the news that is not among them.
        """
        by_fact: dict[tuple[str, tuple[int, ...]], list[News]] = {}
        for news in self.news:
            by_fact.setdefault((news.fact.text, news.fact.turns), []).append(news)
        result = []
        for fact in self.facts:
            own_news = by_fact.pop((fact.text, fact.turns), [])
            result.append((fact, own_news, True))
        return result + [(rest[0].fact, rest, False) for rest in by_fact.values()]


class Extractor(Protocol):
    name: str

    def extract(self, turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Extraction:
        """Takes the turns of a `Reading`, and calls `checkpoint` between slow steps.

        It raises `Unavailable` if another attempt may work.
        """
