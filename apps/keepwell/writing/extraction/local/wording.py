"""Words a statement as a memory: in the third person where that is safe, and otherwise in the speaker's own words."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from keepwell.language.dates import DateSpan, find_dates
from keepwell.language.dates.periods import day_name
from keepwell.writing.extraction.facts import Turn
from keepwell.writing.extraction.local import lexicon, sentences, spelling
from keepwell.writing.extraction.local.grammar import capitalised, read_clause
from keepwell.writing.extraction.local.parser import Parser
from keepwell.writing.extraction.local.statements import Statement
from keepwell.writing.extraction.local.voice import Voice, can_restate, restate

if TYPE_CHECKING:
    from spacy.tokens import Doc

# A statement of these sorts needs to say whose it is.
_PERSONAL = ("constraint", "instruction", "identity", "preference", "plan")
# "Last week" and "in two days" fix their days, but "in May" and "on Friday" may lie on either side of today.
_FIXES_DAYS = re.compile(
    r"\b(?:last|next|this|past|ago|back|yesterday|today|tonight|tomorrow|(?:day|week|month|year)s?)\b", re.I
)
_WEEKDAY = re.compile(rf"(?<!every )(?<!other )\b{lexicon.either(lexicon.WEEKDAYS)}\b", re.I)


def worded(statement: Statement, turn: Turn, voice: Voice, parser: Parser) -> str:
    if turn.foreign:
        return _as_said(statement, turn)
    speaker = _speaker(turn, voice)
    if speaker == voice.name and not statement.prompt and (restated := _restated(statement, turn, voice, parser)):
        return restated
    said = _ended(_with_referent(statement))
    when = f" on {day_name(turn.said_at.date())}" if _depends_on_the_day(said, turn) else ""
    if statement.prompt:
        reply = "Asked" if statement.prompt.endswith("?") else "In reply to"
        return f'{reply} "{statement.prompt}", {speaker} said{when}: {said}'
    if statement.sort == "instruction" and speaker == voice.name and not voice.listener:
        return f"{capitalised(speaker)}'s instruction{when}: {said}"
    return f"{capitalised(speaker)} said{when}: {said}"


def _with_referent(statement: Statement) -> str:
    """Returns the speaker's words, with the person in place of a "he" or a "she" that has been resolved."""
    doc = statement.doc
    if doc is None or statement.referent is None:
        return statement.said
    pronoun = doc[statement.referent.position]
    return (
        doc.text[: pronoun.idx] + statement.referent.words + doc.text[pronoun.idx + len(pronoun) :] + statement.sequel
    )


def _as_said(statement: Statement, turn: Turn) -> str:
    """Words in another language are kept as they are, after their speaker's name unless that is just the user."""
    ended = (statement.said + stop for stop in ".。")
    said = next((words for words in ended if words in turn.text), statement.said)
    if turn.role != "user" or turn.speaker or turn.by_proxy:
        said = f"{capitalised(_speaker(turn, Voice(turn.speaker)))}: {said}"
    return f'"{statement.prompt}" {said}' if statement.prompt else said


def _speaker(turn: Turn, voice: Voice) -> str:
    if turn.role == "assistant":
        return "the assistant"
    return f"someone else on {voice.name}'s account" if turn.by_proxy else voice.name


def _restated(statement: Statement, turn: Turn, voice: Voice, parser: Parser) -> str | None:
    main = statement.doc
    if main is None or (statement.sort == "instruction" and main[0].text != "I"):
        return None
    if _is_own_thing(main) and not statement.sequel:
        [main] = parser.parse([f"I mentioned my {main[1:].text}"])
    docs = _with_sequel(statement, main, parser)
    if statement.sequel.startswith(",") or not _opens_plainly(main) or not all(can_restate(doc, voice) for doc in docs):
        return None
    if not statement.referent and not any(word.lower_ in lexicon.FIRST_PERSON for doc in docs for word in doc):
        is_plain = statement.sort not in _PERSONAL and not voice.speaker and not _depends_on_the_day(main.text, turn)
        return _sentence_case(_ended(statement.said), parser) if is_plain else None
    meant = {statement.referent.position: statement.referent.words} if statement.referent else {}
    restated = []
    for doc in docs:
        restated.append(restate(doc, voice, dates=_sure_dates(doc, turn), meant=meant))
        meant = {}
    text = " ".join(restated)
    return f"{text[:-1]} (said on {day_name(turn.said_at.date())})." if _depends_on_the_day(text, turn) else text


def _with_sequel(statement: Statement, main: Doc, parser: Parser) -> list[Doc]:
    """Returns the parse of each of its sentences."""
    parts = sentences.split(main.text + statement.sequel)
    if parts == [main.text]:
        return [main]
    return parser.parse([spelling.tidy(part, parser.dictionary) for part in parts])


def _opens_plainly(doc: Doc) -> bool:
    """Tells whether its subject comes first, or after a time or a comma. Anything else may be a run-on."""
    clause = read_clause(doc)
    if clause is None:
        return False
    opening = doc[: clause.who.start]
    has_thing = any(
        word.pos_ in ("NOUN", "PRON", "VERB", "AUX") and word.lemma_ not in lexicon.TIMES for word in opening
    )
    return not has_thing or opening[-1].text == ","


def _is_own_thing(doc: Doc) -> bool:
    """Tells whether it is only a phrase such as "my insulin"."""
    return (
        doc[0].lower_ == "my"
        and 1 < len(doc) < 5
        and all(word.pos_ in ("NOUN", "PROPN", "ADJ") for word in doc[1:])
        and not read_clause(doc)
    )


def _sure_dates(doc: Doc, turn: Turn) -> list[DateSpan]:
    """Returns the dates that can be written out: those whose words fix them, and those of a past event."""
    clause = read_clause(doc)
    is_past = clause is not None and clause.tense in ("past", "perfect")
    return [
        span
        for span in find_dates(doc.text, turn.said_at)
        if _FIXES_DAYS.search(doc.text, *span.span) or (is_past and span.start <= turn.said_at.date())
    ]


def _depends_on_the_day(text: str, turn: Turn) -> bool:
    return bool(_WEEKDAY.search(text)) or any(span.relative for span in find_dates(text, turn.said_at))


def _ended(said: str) -> str:
    return said if said.endswith((".", "!", "?")) else f"{said}."


def _sentence_case(text: str, parser: Parser) -> str:
    """A name such as "pnpm" or "app.py" keeps its case."""
    first = text.partition(" ")[0]
    is_word = first in lexicon.FUNCTION_WORDS or spelling.in_dictionary(first, parser.dictionary)
    return capitalised(text) if is_word else text
