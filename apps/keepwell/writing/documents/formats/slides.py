"""Reads a PPTX presentation as Markdown, with a heading for each slide."""

import io
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree import ElementTree

import pptx
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.shapes.group import GroupShape

from keepwell.core.decoding import Unreadable
from keepwell.writing.documents.formats import base, records


def read_pptx(data: bytes) -> str:
    slides = pptx.Presentation(io.BytesIO(data)).slides
    base.require_at_most(len(slides), base.PAGES, "slides")
    text = records.joined(piece for number, slide in enumerate(slides, 1) for piece in _slide(number, slide))
    if not text:
        raise Unreadable("The presentation holds no text. Text in pictures is not read.", code="no_text")
    return text


def _slide(number: int, slide: Any) -> Iterator[str]:
    heading = slide.shapes.title
    title = " ".join(heading.text.split()) if heading is not None and heading.has_text_frame else ""
    pieces = [*_shapes(shape for shape in slide.shapes if not title or shape != heading), *_diagrams(slide)]
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        pieces.append(_paragraph(f"Notes: {notes.text}"))
    if title or any(pieces):
        yield f"# Slide {number}: {title}\n\n" if title else f"# Slide {number}\n\n"
        yield from pieces


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield _paragraph(shape.text_frame.text)
        elif getattr(shape, "has_table", False):
            rows = [[" ".join(cell.text.split()) for cell in row.cells] for row in shape.table.rows]
            yield from records.paragraphs([row for row in rows if any(row)])
        elif getattr(shape, "has_chart", False) and shape.chart.has_title:
            yield _paragraph(shape.chart.chart_title.text_frame.text)


def _diagrams(slide: Any) -> Iterator[str]:
    """Yields the text of SmartArt diagrams, which is kept in a part that python-pptx does not read."""
    for link in slide.part.rels.values():
        if link.reltype == RELATIONSHIP_TYPE.DIAGRAM_DATA:
            for paragraph in ElementTree.fromstring(link.target_part.blob).iterfind(".//{*}p"):
                yield _paragraph("".join(run.text or "" for run in paragraph.iterfind(".//{*}t")))


def _paragraph(text: str) -> str:
    lines = text.replace("\v", "\n").strip()
    return f"{lines}\n\n" if lines else ""
