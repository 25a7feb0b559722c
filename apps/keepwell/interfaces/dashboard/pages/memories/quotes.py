"""Quotes a memory's sources, and marks the passage in each that supports the memory."""

import re
from dataclasses import dataclass

from keepwell.core.shapes import JsonObject
from keepwell.recall.search.provenance import Provenance
from keepwell.store.passages.terms import passage_words
from keepwell.writing.conversations.selectors import ShownMessage
from keepwell.writing.documents.selectors import ShownChunk

_QUOTES_SHOWN = 5
_CONTEXT_CHARACTERS = 240
# Only this many letters of a word are compared, so that "prefer" matches "prefers".
_STEM_LETTERS = 4
_SENTENCE = re.compile(r"\S(?:[^.!?。！？\n]|[.!?](?=\S)){0,1000}[.!?。！？]?")


@dataclass(frozen=True)
class Quote:
    source: ShownMessage | ShownChunk
    cited: JsonObject
    before: str
    marked: str
    after: str


def quotes(provenance: Provenance) -> tuple[list[Quote], int]:
    """Returns the latest few quotes, and the number of cited messages and documents that are gone."""
    messages = {(one.conversation_id, one.id): one for one in provenance.messages}
    found: list[tuple[ShownMessage | ShownChunk, JsonObject]] = []
    gone = 0
    for cited in provenance.memory.sources:
        if cited["type"] == "message" and (message := messages.get((cited["conversation_id"], cited["id"]))):
            found.append((message, cited))
        elif cited["type"] == "document" and (chunk := _chunk_of(provenance.chunks, cited)):
            found.append((chunk, cited))
        elif cited["type"] != "memory":
            gone += 1
    latest = sorted(found, key=lambda pair: pair[0].timestamp, reverse=True)[:_QUOTES_SHOWN]
    return [_quote(source, cited, provenance.memory.text) for source, cited in latest], gone


def _chunk_of(chunks: list[ShownChunk], cited: JsonObject) -> ShownChunk | None:
    """Returns the chunk that holds most of the cited passage. Chunks overlap, so several may hold some of it."""

    def overlap(chunk: ShownChunk) -> int:
        [span] = chunk.sources
        same = (span["id"], span["version"]) == (cited["id"], cited["version"])
        return min(span["end"], cited["end"]) - max(span["start"], cited["start"]) if same else 0

    return max(filter(lambda chunk: overlap(chunk) > 0, chunks), key=overlap, default=None)


def _quote(source: ShownMessage | ShownChunk, cited: JsonObject, statement: str) -> Quote:
    text = source.text
    if isinstance(source, ShownChunk):
        chunk_start = source.sources[0]["start"]
        start = max(cited["start"] - chunk_start, 0)
        end = max(cited["end"] - chunk_start, 0)
    else:
        start, end = _closest_sentence(text, statement)
    before = text[max(start - _CONTEXT_CHARACTERS, 0) : start]
    if start > _CONTEXT_CHARACTERS:
        before = "…" + before
    after = text[end : end + _CONTEXT_CHARACTERS]
    if len(text) > end + _CONTEXT_CHARACTERS:
        after += "…"
    return Quote(source, cited, before, text[start:end], after)


def _closest_sentence(text: str, statement: str) -> tuple[int, int]:
    """Returns the span of the sentence that shares most with the statement, or an empty span if none shares a word.

    A source cites a whole message, so the sentence has to be guessed. Long words weigh more.
    """
    weights = {word[:_STEM_LETTERS]: len(word) for word in passage_words(statement.casefold())}
    best = 0
    span = (0, 0)
    for sentence in _SENTENCE.finditer(text):
        weight = sum(
            weights.get(stem, 0) for stem in {word[:_STEM_LETTERS] for word in passage_words(sentence[0].casefold())}
        )
        if weight > best:
            best = weight
            span = sentence.span()
    return span
