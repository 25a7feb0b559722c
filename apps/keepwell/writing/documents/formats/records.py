"""Writes CSV and JSON as `name: value` lines, a paragraph to a record, so that any chunk can be read alone."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from statistics import median_high

from keepwell.core.decoding import Unreadable
from keepwell.writing.documents.formats import base, headers

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r"sep=(.)\n")
_SAMPLED_ROWS = 50


class _Members(list[tuple[str, object]]):
    """A JSON object, with any repeated keys."""


def read_csv(text: str) -> str:
    csv.field_size_limit(base.CHARACTERS)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda one: _regularity(text, one))
    return joined(paragraphs(list(_rows(text, delimiter))))


def read_json(text: str) -> str:
    try:
        # Numbers keep their spelling.
        value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_Members)
        return joined(_members(value, "")).strip()
    except json.JSONDecodeError as error:
        raise Unreadable(f"The file is not valid JSON: {error.msg} at line {error.lineno}.") from None
    except RecursionError:
        raise Unreadable("The JSON is nested too deeply.") from None


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield cells


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """Returns how many rows the delimiter splits into the same number of cells, and that number.

    csv.Sniffer is not used, since titles and decimal commas mislead it.
    """
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), _SAMPLED_ROWS) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def paragraphs(rows: list[list[str]]) -> Iterator[str]:
    """Yields a paragraph of `name: value` lines for each row below the header.

    Rows above the header, such as a title, fill fewer cells than most rows do. They are kept as plain lines, and so
    are all the rows of a table that has no header.
    """
    filled = [sum(map(bool, row)) for row in rows[:_SAMPLED_ROWS]]
    usual = median_high(filled or [0])
    header_at = next((index for index, count in enumerate(filled) if count >= max(2, usual - 1)), None)
    if header_at is None or not headers.is_header(rows[header_at], rows[header_at + 1 : header_at + _SAMPLED_ROWS]):
        header_at = len(rows)
    for row in rows[:header_at]:
        yield ", ".join(filter(None, row)) + "\n\n"
    for row in rows[header_at + 1 :]:
        cells = zip_longest(rows[header_at][: len(row)], row, fillvalue="")
        yield "".join(f"{name}: {cell}\n" if name else f"{cell}\n" for name, cell in cells if cell) + "\n"


def _members(value: object, path: str) -> Iterator[str]:
    if isinstance(value, _Members):
        for name, member in value:
            yield from _members(member, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        # Paths have no list positions, so that adding one item leaves the text of the others as it was.
        for item in value:
            yield from _members(item, path)
            if isinstance(item, list):
                yield "\n"
    else:
        written = value if isinstance(value, str) else json.dumps(value)
        yield f"{path}: {written}\n" if path else f"{written}\n"


def joined(pieces: Iterable[str]) -> str:
    """Joins the pieces within the limit on text. Names are repeated for every value, so a small file can grow a lot."""
    text = io.StringIO()
    for piece in pieces:
        text.write(piece)
        base.require_at_most(text.tell(), base.CHARACTERS, "characters of text")
    return text.getvalue().rstrip()
