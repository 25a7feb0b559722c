"""Listens to a statement for news that something is over."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from keepwell.language.dates import find_dates
from keepwell.writing.extraction.facts import Fact, News, Turn
from keepwell.writing.extraction.local import changes, lexicon
from keepwell.writing.extraction.local.claims import OLD_NEWS
from keepwell.writing.extraction.local.grammar import capitalised
from keepwell.writing.extraction.local.news import cues
from keepwell.writing.extraction.local.voice import Voice

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span


def news_in(fact: Fact, doc: Doc, turn: Turn, voice: Voice) -> list[News]:
    if turn.role != "user" or turn.by_proxy:
        return []
    long_ago = any((turn.said_at.date() - span.end).days > OLD_NEWS for span in find_dates(doc.text, turn.said_at))
    found = []
    for text in dict.fromkeys([changes.reworded(capitalised(doc.text), turn.text), capitalised(_spelt_out(doc))]):
        if endings := cues.endings(text, turn.text, voice.name, long_ago=long_ago):
            found.append(News(fact, voice.name, tuple(endings)))
    return found


def _spelt_out(doc: Doc) -> str:
    """Returns "I had a PS4 but I sold it" with the thing in it. This guess only serves to find a memory."""
    for word in doc:
        is_pronoun = word.lower_ in ("it", "them", "him", "her", "he", "she") and word.tag_ == "PRP"
        if is_pronoun and (meant := _first_thing(doc[: word.i])):
            return doc.text[: word.idx] + meant + doc.text[word.idx + len(word) :]
    return doc.text


def _first_thing(span: Span) -> str:
    things = (chunk for chunk in span.noun_chunks if chunk.root.pos_ != "PRON")
    text = next((chunk.text for chunk in things if chunk.root.lemma_.lower() not in lexicon.TIMES), "")
    return re.sub(r"^(?:an?|that|those|the) ", "the ", re.sub(r"^(?:My|Our)\b", "my", text), flags=re.I)
