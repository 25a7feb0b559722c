"""Checks a proposed fact against the messages that it cites, and gives it their origin and dates."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from keepwell.core.actor import Origin
from keepwell.language.marking.marks import SORTS
from keepwell.writing.extraction.facts import Fact
from keepwell.writing.extraction.llm import dating
from keepwell.writing.extraction.llm.proposals import ProposedFact
from keepwell.writing.extraction.llm.support import CitedPiece, Support, Unsupported, support
from keepwell.writing.extraction.llm.windows import Window

FACT_CHARACTERS = 1_000
_ORIGINS = {"user": Origin.USER, "tool": Origin.EXTERNAL}


@dataclass(frozen=True)
class Grounded:
    fact: Fact
    support: Support


@dataclass(frozen=True)
class CitationChecker:
    """Checks the facts that the model proposed for one window."""

    window: Window

    @cached_property
    def by_id(self) -> dict[int | None, CitedPiece]:
        return {at + 1: CitedPiece(piece, self.window.before(at)) for at, piece in enumerate(self.window.pieces)}

    def ground(self, proposed: ProposedFact) -> Grounded:
        """Returns the fact with what supports it. Raises `Unsupported` if nothing does."""
        if proposed.edits:
            raise Unsupported("It asks to change a record, and none was offered.")
        if len(proposed.text) > FACT_CHARACTERS:
            raise Unsupported(f"It is longer than {FACT_CHARACTERS:,} characters.")
        if not self.by_id.keys() >= set(proposed.cited):
            raise Unsupported("It cites a message that was not offered.")
        if proposed.cited:
            return _cited(proposed, [said for number, said in self.by_id.items() if number in proposed.cited])
        for role in _ORIGINS:
            for said in self.by_id.values():
                if said.piece.turn.role == role:
                    with suppress(Unsupported):
                        return _grounded(proposed, [said], _ORIGINS[role])
        raise Unsupported("It cites no message, and nothing that a user or a tool said supports it.")


def _cited(proposed: ProposedFact, cited: list[CitedPiece]) -> Grounded:
    users = [said for said in cited if said.piece.turn.role == "user"]
    sources = [said for said in cited if said.piece.turn.role in _ORIGINS]
    if not sources:
        if proposed.sort not in SORTS["assistant"]:
            raise Unsupported("It rests only on the assistant's words, and is nothing that it did or promised.")
        return _grounded(proposed, cited, Origin.MODEL)
    if proposed.sort in SORTS["assistant"] and (replies := [said for said in cited if said not in sources]):
        with suppress(Unsupported):
            return _grounded(proposed, replies, Origin.MODEL)
    if users == sources:
        return _grounded(proposed, users, Origin.USER)
    if users:
        with suppress(Unsupported):
            return _grounded(proposed, users, Origin.USER)
    # A user's "thanks", cited beside it, does not make a tool's words the user's.
    return _grounded(proposed, sources, Origin.EXTERNAL)


def _grounded(proposed: ProposedFact, cited: list[CitedPiece], origin: Origin) -> Grounded:
    try:
        found = support(proposed.text, cited)
        text = proposed.text
    except Unsupported:
        # The model may have worked out a date although it was told not to. Ours takes its place.
        text = dating.without_own_dates(proposed.text, [said.piece for said in cited])
        if not text or text == proposed.text:
            raise
        found = support(text, cited)
    text, occurred = dating.dated(text, found, episodic=proposed.episodic or text != proposed.text)
    turns = tuple(sorted({piece.index for piece in found.pieces}))
    turn = found.source.turn
    if turn.by_proxy:
        text = f"Someone else on {turn.speaker or 'the user'}'s account said: {found.clause.sentence.strip()}"
    kind: Literal["semantic", "episodic"] = "episodic" if proposed.episodic else "semantic"
    return Grounded(Fact(text, turns, kind, origin, occurred=occurred, sort=_sort(proposed, found)), found)


def _sort(proposed: ProposedFact, found: Support) -> str:
    """Returns the proposed sort if the speaker can have it, and otherwise that of the mark on the same words."""
    turn = found.source.turn
    start = turn.text.find(found.clause.text.strip())
    end = start + len(found.clause.text.strip())
    marked = [mark.sort for mark in turn.marks if mark.start < end and mark.end > start >= 0]
    if "proxy" in marked:
        return "proxy"
    fitting = (sort for sort in (proposed.sort, *marked) if sort and sort in SORTS.get(turn.role, SORTS["user"]))
    return next(fitting, "event" if proposed.episodic else "fact")
