"""Cuts a document's text into chunks along its structure. Nothing here touches the database."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from semantic_text_splitter import TextSplitter

from keepwell.writing.documents.formats.base import CHUNKS, PAGE_BREAK, require_at_most

LONGEST = 1000
SHORTEST = 200
HEADING_CHARACTERS = 160

# The parts of a long paragraph leave room for a heading before them.
_PART_CHARACTERS = 880
_WINDOW_CHARACTERS = 5 * _PART_CHARACTERS
_splitter = TextSplitter(_PART_CHARACTERS)
_FENCE_OR_HEADING = re.compile(
    r"""^[ ]{0,3}(?:
        (?P<fence>```|~~~)
        | (?P<marks>\#{1,6})[ \t]+(?P<title>\S.*)
        | (?![-*+][ \t]|\d+[.)][ \t]|[>|]|[-=*_ ]+$)(?P<underlined>\S.*+)\n[ ]{0,3}(?P<rule>=+|-+)[ \t]*$
    )""",
    re.MULTILINE | re.VERBOSE,
)
_FRONT_MATTER = re.compile(r"---[ \t]*\n[\w-]+:.*?\n---[ \t]*$", re.MULTILINE | re.DOTALL)
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*+\S.*)*")
_WRAPPED = re.compile(r"(?<![.!?:])\n(?=[a-z])")


@dataclass(frozen=True)
class Span:
    """A part of a document. `start` and `end` count characters of the document's text."""

    start: int
    end: int
    page: int | None = None
    heading: str = ""


def chunks(text: str, format_: str) -> list[Span]:
    """Returns the text's chunks, none of which crosses a page or a heading."""
    spans = (span for section in sections(text, format_) for span in _pack_paragraphs(text, section))
    found = list(islice(spans, CHUNKS + 1))
    require_at_most(len(found), CHUNKS, "chunks")
    return found


def sections(text: str, format_: str) -> Iterator[Span]:
    if format_ == "pdf":
        start = 0
        for number, page in enumerate(text.split(PAGE_BREAK), 1):
            yield Span(start, start + len(page), page=number)
            start += len(page) + 1
    elif format_ in ("markdown", "html", "docx", "xlsx", "pptx"):
        yield from _under_headings(text)
    else:
        yield Span(0, len(text))


def unwrapped(text: str) -> str:
    """Replaces the line ends that fall in the middle of a sentence with spaces, so offsets stay the same."""
    return _WRAPPED.sub(" ", text)


def _under_headings(text: str) -> Iterator[Span]:
    """Yields the section under each heading. A heading with nothing under it joins the next section."""
    path: dict[int, str] = {}
    start = 0
    body = 0
    fence = ""
    front_matter = _FRONT_MATTER.match(text)
    for found in _FENCE_OR_HEADING.finditer(text, front_matter.end() if front_matter else 0):
        if found["fence"]:
            if not fence:
                fence = found["fence"]
            elif fence == found["fence"]:
                fence = ""
        elif not fence:
            if text[body : found.start()].strip():
                yield Span(start, found.start(), heading=_heading_path(path))
                start = found.start()
            level = _heading_level(found)
            body = found.end()
            path = {above: name for above, name in path.items() if above < level}
            path[level] = (found["title"] or found["underlined"]).strip()[:HEADING_CHARACTERS]
    yield Span(start, len(text), heading=_heading_path(path))


def _heading_level(found: re.Match[str]) -> int:
    if found["marks"]:
        return len(found["marks"])
    return 1 if "=" in found["rule"] else 2


def _heading_path(path: dict[int, str]) -> str:
    return " > ".join(path.values())[-HEADING_CHARACTERS:]


def _pack_paragraphs(text: str, section: Span) -> Iterator[Span]:
    """Packs a section's paragraphs into chunks.

    Some paragraphs, picked by their hash, always end a chunk, so an edit moves only the cuts near it.
    """
    chunk: Span | None = None
    for start, end in _paragraphs(text, section):
        if chunk and end - chunk.start > LONGEST:
            yield chunk
            chunk = None
        chunk = replace(section, start=chunk.start if chunk else start, end=end)
        if end - chunk.start >= SHORTEST and zlib.crc32(text[start:end].encode()) % LONGEST < 2 * (end - start):
            yield chunk
            chunk = None
    if chunk:
        yield chunk


def _paragraphs(text: str, section: Span) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each paragraph. One that is too long is yielded in parts."""
    for found in _PARAGRAPH.finditer(text, section.start, section.end):
        paragraph = found[0].rstrip()
        parts = _parts(unwrapped(paragraph)) if len(paragraph) > _PART_CHARACTERS else [(0, paragraph)]
        for offset, part in parts:
            yield found.start() + offset, found.start() + offset + len(part)


def _parts(paragraph: str) -> Iterator[tuple[int, str]]:
    """Splits a long paragraph. The splitter's cost can be quadratic, so it is given one window at a time."""
    start = 0
    while start < len(paragraph):
        end = start + _WINDOW_CHARACTERS
        parts = [(start + offset, part) for offset, part in _splitter.chunk_indices(paragraph[start:end])]
        # The window's edge may have cut the last part short.
        start = parts.pop()[0] if end < len(paragraph) and len(parts) > 1 else end
        yield from parts
