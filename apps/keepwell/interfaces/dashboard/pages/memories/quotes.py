"""Quotes a memory's sources, and marks the passage in each that it rests on."""

import re
from dataclasses import dataclass

from keepwell.core.shapes import JsonObject
from keepwell.recall.search.provenance import Provenance
from keepwell.store.passages.terms import passage_words
from keepwell.writing.conversations.selectors import ShownMessage
from keepwell.writing.documents.selectors import ShownChunk

QUOTED = 5
_AROUND = 240
# Of a word, this much is compared, so that "prefer" meets "prefers".
_STEM = 4
_SENTENCE = re.compile(r"\S(?:[^.!?。！？\n]|[.!?](?=\S)){0,1000}[.!?。！？]?")


@dataclass(frozen=True)
class Quote:
    source: ShownMessage | ShownChunk
    cited: JsonObject
    before: str
    marked: str
    after: str


def quotes(why: Provenance) -> tuple[list[Quote], int]:
    """The latest few, and how many of its messages and documents can no longer be quoted."""
    messages = {(one.conversation_id, one.id): one for one in why.messages}
    found: list[tuple[ShownMessage | ShownChunk, JsonObject]] = []
    gone = 0
    for cited in why.memory.sources:
        if cited["type"] == "message" and (message := messages.get((cited["conversation_id"], cited["id"]))):
            found.append((message, cited))
        elif cited["type"] == "document" and (chunk := _chunk_of(why.chunks, cited)):
            found.append((chunk, cited))
        elif cited["type"] != "memory":
            gone += 1
    latest = sorted(found, key=lambda pair: pair[0].timestamp, reverse=True)[:QUOTED]
    return [_quote(source, cited, why.memory.text) for source, cited in latest], gone


def _chunk_of(chunks: list[ShownChunk], cited: JsonObject) -> ShownChunk | None:
    """Chunks overlap, so it is the one that has the most of the passage."""

    def shared(chunk: ShownChunk) -> int:
        [span] = chunk.sources
        same = (span["id"], span["version"]) == (cited["id"], cited["version"])
        return min(span["end"], cited["end"]) - max(span["start"], cited["start"]) if same else 0

    return max(filter(lambda chunk: shared(chunk) > 0, chunks), key=shared, default=None)


def _quote(source: ShownMessage | ShownChunk, cited: JsonObject, statement: str) -> Quote:
    text = source.text
    if isinstance(source, ShownChunk):
        start, end = (max(cited[edge] - source.sources[0]["start"], 0) for edge in ("start", "end"))
    else:
        start, end = _closest_sentence(text, statement)
    before = "…" * (start > _AROUND) + text[max(start - _AROUND, 0) : start]
    after = text[end : end + _AROUND] + "…" * (len(text) > end + _AROUND)
    return Quote(source, cited, before, text[start:end], after)


def _closest_sentence(text: str, statement: str) -> tuple[int, int]:
    """A message is cited whole. Long words tell more, and nothing is marked if no word is shared."""
    weights = {word[:_STEM]: len(word) for word in passage_words(statement.casefold())}
    best = 0
    span = (0, 0)
    for sentence in _SENTENCE.finditer(text):
        weight = sum(weights.get(stem, 0) for stem in {word[:_STEM] for word in passage_words(sentence[0].casefold())})
        if weight > best:
            best = weight
            span = sentence.span()
    return span
