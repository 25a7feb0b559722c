"""Dates a fact from the message that it rests on, and never from the model's arithmetic."""

import re
from collections.abc import Sequence
from datetime import date

from keepwell.language.dates import find_dates, occurred
from keepwell.writing.extraction.llm.support import Support
from keepwell.writing.extraction.llm.windows import Piece


def dated(fact: str, support: Support, *, episodic: bool) -> tuple[str, tuple[date, date] | None]:
    """Returns the fact with relative dates such as "yesterday" written out, and the days that it is about."""
    said_at = support.source.turn.said_at
    sentence = support.clause.sentence
    days = None
    # The date is read in the message, since the tense there tells last Friday from next.
    for text in dict.fromkeys([sentence, *(piece.text for piece in support.pieces if piece == support.source)]):
        for span in find_dates(text, said_at):
            if repeated := re.search(rf"\b{re.escape(text[slice(*span.span)])}\b", fact, re.I):
                days = days or (None if span.boundary else (span.start, span.end))
                if span.relative:
                    fact = _replaced(fact, repeated.span(), span.wording)
    # In "I live in Cork and flew home yesterday", the date is not that of living in Cork.
    return fact, days or occurred(support.clause.text, said_at) or (occurred(sentence, said_at) if episodic else None)


def without_own_dates(fact: str, cited: Sequence[Piece]) -> str:
    """Removes the absolute dates that the model worked out from a relative one."""
    if any(span.relative for piece in cited for span in find_dates(piece.text, piece.turn.said_at)):
        for span in reversed(find_dates(fact, cited[-1].turn.said_at)):
            if not span.relative:
                fact = fact[: span.span[0]].rstrip(" (") + fact[span.span[1] :].lstrip(")")
    return fact.strip(" ,")


def _replaced(text: str, span: tuple[int, int], wording: str) -> str:
    return text[: span[0]] + (wording if span[0] else wording[:1].upper() + wording[1:]) + text[span[1] :]
