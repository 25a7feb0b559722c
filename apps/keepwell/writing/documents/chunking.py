"""Cuts a document's text into chunks along its structure. Nothing here touches the database."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from semantic_text_splitter import TextSplitter

from keepwell.writing.documents.formats.terms import CHUNKS, PAGE_BREAK, require_at_most

LONGEST = 1000
SHORTEST = 200
HEADING_CHARACTERS = 160

# The parts of a long paragraph leave room for a heading before them.
_PART = 880
_WINDOW = 5 * _PART
_splitter = TextSplitter(_PART)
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
    """`start` and `end` count characters of the document's text."""

    start: int
    end: int
    page: int | None = None
    heading: str = ""


def chunks(text: str, format_: str) -> list[Span]:
    """No chunk crosses a page or a heading."""
    found = list(islice((one for section in sections(text, format_) for one in _packed(text, section)), CHUNKS + 1))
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
    """The same length, without the line ends that fall in the middle of a sentence."""
    return _WRAPPED.sub(" ", text)


def _under_headings(text: str) -> Iterator[Span]:
    """A heading with nothing under it stays with the next."""
    path: dict[int, str] = {}
    start = 0
    body = 0
    fence = ""
    front_matter = _FRONT_MATTER.match(text)
    for found in _FENCE_OR_HEADING.finditer(text, front_matter.end() if front_matter else 0):
        if found["fence"]:
            fence = "" if fence == found["fence"] else fence or found["fence"]
        elif not fence:
            if text[body : found.start()].strip():
                yield Span(start, found.start(), heading=_spelt(path))
                start = found.start()
            level = len(found["marks"]) if found["marks"] else 1 if "=" in found["rule"] else 2
            body = found.end()
            path = {above: name for above, name in path.items() if above < level}
            path[level] = (found["title"] or found["underlined"]).strip()[:HEADING_CHARACTERS]
    yield Span(start, len(text), heading=_spelt(path))


def _spelt(path: dict[int, str]) -> str:
    return " > ".join(path.values())[-HEADING_CHARACTERS:]


def _packed(text: str, section: Span) -> Iterator[Span]:
    """Some paragraphs, picked by their hash, always end a chunk. So an edit moves only the cuts near it."""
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
    """One that is too long comes in parts."""
    for found in _PARAGRAPH.finditer(text, section.start, section.end):
        paragraph = found[0].rstrip()
        for offset, part in _parts(unwrapped(paragraph)) if len(paragraph) > _PART else [(0, paragraph)]:
            yield found.start() + offset, found.start() + offset + len(part)


def _parts(paragraph: str) -> Iterator[tuple[int, str]]:
    """The splitter's cost can grow with the square of its input, so it is given a window at a time."""
    start = 0
    while start < len(paragraph):
        end = start + _WINDOW
        parts = [(start + offset, part) for offset, part in _splitter.chunk_indices(paragraph[start:end])]
        # The window's edge may have cut the last part short.
        start = parts.pop()[0] if end < len(paragraph) and len(parts) > 1 else end
        yield from parts
