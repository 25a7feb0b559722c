"""Streams the rows of CSV, however a spreadsheet saved it."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import IO, NamedTuple

from keepwell.core.decoding import Unreadable
from keepwell.lifecycle.importing import field_names
from keepwell.lifecycle.importing.cell_escaping import unescape
from keepwell.lifecycle.importing.records import ROW_CHARACTERS, TOO_LONG, Record, Table, UnusableRow
from keepwell.writing.documents.formats import base

COLUMNS = 1_000
NO_HEADER = (
    "no header names a column `text`, `memory` or `content`. "
    'Add one, or name the column in `columns`, as {"Note": "text"}.'
)

_DELIMITERS = ",;\t|"
# In a file of one column, a comma is part of the text.
_NO_DELIMITER = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_SEARCHED_ROWS = 50
# Excel's hint, and the fence around a table that was copied from a chat.
_NO_ROW = re.compile(r"sep=.|```\w*", re.IGNORECASE)
_ABOVE_HEADER = "It stands above the header, and is taken for a title."


class Header(NamedTuple):
    """A row that could be the header. Of several, the one that sorts first is taken."""

    names_only_text: bool
    line: int
    negative_width: int
    cells: list[str]


def read(text: IO[str], head: str, columns: Mapping[str, str]) -> Iterator[Record | UnusableRow]:
    """Yields the records of a CSV text. `head` is its start, in which the header is sought."""
    csv.field_size_limit(base.CHARACTERS)  # one setting for the whole process
    header, delimiter = _header(head, columns)
    return records(_rows(text, delimiter), header, delimiter, columns)


def records(rows: Table, found: Header, delimiter: str, columns: Mapping[str, str]) -> Iterator[Record | UnusableRow]:
    header = found.cells
    labels = _labels(header, columns)
    from_keepwell = field_names.is_own(header)
    for row in rows:
        if isinstance(row, UnusableRow):
            yield row if row.line > found.line else UnusableRow(row.line, _ABOVE_HEADER, skipped=True)
            continue
        line, cells = row
        if line == found.line or [cell.strip().lstrip("\ufeff") for cell in cells] == header:
            continue
        if _NO_ROW.fullmatch(delimiter.join(cells)):
            continue
        if line < found.line:
            yield UnusableRow(line, _ABOVE_HEADER, skipped=True)
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            yield UnusableRow(
                line, f"The row has more cells than the header's {len(header)}; quote any with {delimiter!r}."
            )
            continue
        cells = [unescape(cell) if from_keepwell else cell.strip() for cell in cells] + [""] * len(header)
        yield Record(line, dict(zip(labels, cells, strict=False)), delimiter)


def header_among(rows: Table, columns: Mapping[str, str]) -> Header | None:
    """Returns the row that is most likely the header: the first that names the text's column and another field.

    Whatever stands above it is a title.
    """
    found = []
    for row in islice(rows, _SEARCHED_ROWS):
        if isinstance(row, UnusableRow):
            continue
        line, raw_cells = row
        cells = [cell.strip() for cell in raw_cells]
        targets = field_names.targets(filter(None, cells), columns).values()
        if "text" in targets:
            fields = sum("." not in target for target in targets)
            found.append(Header(fields < 2, line, -len(cells), cells))
    return min(found, default=None)


def _header(head: str, columns: Mapping[str, str]) -> tuple[Header, str]:
    """Returns the header and the delimiter."""
    hint = _EXCEL_HINT.match(head)
    found = []
    delimiters = hint[1] if hint and hint[1] not in '" ' else _DELIMITERS
    for delimiter in delimiters:
        if header := header_among(_rows(io.StringIO(head, newline=""), delimiter), columns):
            found.append((header, delimiter))
    if not found:
        raise Unreadable(f"The file does not start as JSON does, and {NO_HEADER}")
    header, delimiter = min(found)
    return header, delimiter if len(header.cells) > 1 else _NO_DELIMITER


def _labels(header: list[str], columns: Mapping[str, str]) -> list[str]:
    while not header[-1] and len(header) > COLUMNS:
        header.pop()
    if len(header) > COLUMNS:
        raise Unreadable(f"The header has more than {COLUMNS:,} columns, which is the limit.", code="too_large")
    labels = [name or f"column {number}" for number, name in enumerate(header, 1)]
    numbers: dict[str, int] = {}
    for number, label in enumerate(labels, 1):
        first = numbers.setdefault(field_names.folded(label), number)
        if first != number:
            raise Unreadable(f"Columns {first} and {number} of the header have the same name.")
    for number, name in enumerate(columns, 1):
        if field_names.folded(name) not in numbers:
            raise Unreadable(f"Entry {number} of `columns` names a column that the header does not have.")
    return labels


class _Lines:
    """Feeds csv.reader, and can go back: a quote that is never closed must not swallow the rows below it."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._again: deque[str] = deque()
        self._taken: list[str] = []
        self._size = 0
        self._reread_until = 0
        self.number = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else self._text.readline(ROW_CHARACTERS + 1)
        if not line:
            raise StopIteration
        rest = line
        while len(rest) > ROW_CHARACTERS and not rest.endswith(("\r", "\n")):
            rest = self._text.readline(ROW_CHARACTERS + 1)
        self.number += 1
        self._size += len(line)
        self._taken.append(line if rest is line else line + "\n")
        if self._size > ROW_CHARACTERS:
            raise csv.Error
        return "" if line == "\x1a" else line

    def start_row(self) -> int:
        self._taken = []
        self._size = 0
        return self.number + 1

    def give_up_row(self, line: int) -> str:
        """Abandons the row that began at `line`, so that its later lines are read again, and returns the cause.

        No line is read more than twice, so a file full of stray quotes stays quick to read.
        """
        if self._size > ROW_CHARACTERS and self.number == line:
            return TOO_LONG
        cause = 'A quote is not closed, or text follows it; within quotes, write a quote as "".'
        if line < self._reread_until and self.number > line:
            return f"{cause} The lines up to {self.number} were not read."
        self._again.extendleft(reversed(self._taken[1:]))
        self._reread_until = max(self._reread_until, self.number)
        self.number = line
        return cause


def _rows(text: IO[str], delimiter: str) -> Iterator[tuple[int, list[str]] | UnusableRow]:
    lines = _Lines(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = lines.start_row()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield UnusableRow(line, lines.give_up_row(line))
        else:
            if any(cell.strip() for cell in cells):
                yield line, cells
