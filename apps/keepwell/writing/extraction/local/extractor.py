"""Turns the marked statements of a conversation into facts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from keepwell.core.actor import Origin
from keepwell.language.dates import occurred
from keepwell.writing.extraction.facts import Extraction, Fact, Turn
from keepwell.writing.extraction.local import describing, wording
from keepwell.writing.extraction.local.news.hearing import news_in
from keepwell.writing.extraction.local.parser import Parser, get_parser
from keepwell.writing.extraction.local.statements import Statement, TurnReader
from keepwell.writing.extraction.local.voice import Voice

REPLY_CONFIDENCE = 0.8


class LocalExtractor:
    name = "local"

    def extract(self, turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Extraction:
        speakers = {turn.speaker for turn in turns if turn.role == "user" and turn.speaker}
        found = Extraction()
        for index, turn in enumerate(turns):
            if not turn.marks:
                continue
            parser = get_parser()
            others = list(speakers - {turn.speaker}) if len(speakers) <= 2 else []
            voice = Voice(turn.speaker.strip(), others[0] if len(others) == 1 else "")
            for statement in TurnReader(turns, index, voice, parser).statements(checkpoint):
                checkpoint()
                fact = _fact(statement, turn, index, voice, parser)
                facts = describing.described(fact, statement, turn, voice, parser)
                found.facts += facts
                found.news += news_in(facts[0], statement.doc, turn, voice) if statement.doc else []
        found.facts = list({(fact.text, fact.turns): fact for fact in found.facts}.values())
        return found


def _fact(statement: Statement, turn: Turn, index: int, voice: Voice, parser: Parser) -> Fact:
    days = None if turn.foreign else occurred(statement.said, turn.said_at)
    if days and statement.sort in ("plan", "commitment") and days[1] < turn.said_at.date():
        days = None  # the tense was misread
    fact = Fact(
        wording.worded(statement, turn, voice, parser),
        tuple(sorted({index, *statement.leans_on})),
        kind="episodic" if statement.sort in ("event", "outcome") else "semantic",
        origin=Origin.MODEL if turn.role == "assistant" else Origin.USER,
        occurred=days,
        sort=statement.sort,
    )
    return replace(fact, confidence=REPLY_CONFIDENCE) if statement.prompt else fact
