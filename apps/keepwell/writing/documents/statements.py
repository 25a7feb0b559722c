"""Picks the sentences of a document that could stand alone as memories. Nothing here touches the database."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from keepwell.writing.documents.chunking import Span, sections, unwrapped

SHORTEST = 16
LONGEST = 400
_SHORTEST_UNSPACED = 6

# A full stop ends a sentence unless it follows an initial or a title, or a small letter comes next.
_BREAK = re.compile(
    r"\n|(?<=[。！？])|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|No)\.)(?<!\bMrs\.)[ \t]++(?![a-z])|\Z"
)
_MARKER = re.compile(r"\s*+(?:(?:[-*+•>]|\d{1,3}[.)])\s++)?")
_NOT_PROSE = re.compile(r"[#|`]|(?:It|Its|They|Their|This|That|These|Those|He|She|His|Her)\b")
_RULE_WORDS = re.compile(r"\b(?:must|shall|never|always|only|required?s?|remember|no longer|may not|do not)\b", re.I)


@dataclass(frozen=True)
class Statement:
    text: str
    span: Span


def statements(text: str, format_: str) -> Iterator[Statement]:
    for section in sections(text, format_):
        flowing = unwrapped(text[section.start : section.end])
        start = 0
        for found in _BREAK.finditer(flowing):
            piece = flowing[start : found.start()].rstrip()
            sentence = _MARKER.sub("", piece, count=1)
            if _stands_alone(sentence):
                end = section.start + start + len(piece)
                yield Statement(" ".join(sentence.split()), replace(section, start=end - len(sentence), end=end))
            start = found.end()


def most_useful(found: Sequence[Statement], count: int) -> list[Statement]:
    """Picks `count` statements, rules first and then those with figures, and returns them in the document's order."""
    ranked = sorted(found, key=lambda one: (not _RULE_WORDS.search(one.text), not re.search(r"\d", one.text)))
    return sorted(ranked[:count], key=lambda one: one.span.start)


def _stands_alone(sentence: str) -> bool:
    if len(sentence) > LONGEST or _NOT_PROSE.match(sentence) or sentence.endswith(("?", "？", ":")):
        return False
    if sentence.endswith("。"):
        return len(sentence) >= _SHORTEST_UNSPACED
    return len(sentence) >= SHORTEST and len(sentence.split()) >= (3 if sentence.endswith(".") else 6)
