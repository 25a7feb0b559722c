"""Streams the rows of an XLSX workbook, a sheet at a time."""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import IO

from keepwell.core import limits
from keepwell.core.decoding import Unreadable
from keepwell.core.errors import Unavailable
from keepwell.lifecycle.importing import csv_rows
from keepwell.lifecycle.importing.records import ROW_CHARACTERS, TOO_LONG, Record, Table, UnusableRow
from keepwell.writing.documents import conversion
from keepwell.writing.documents.formats.base import Sheet

_UNCALCULATED = "A formula has no saved result; open the workbook in a spreadsheet, and save it."


def is_workbook(file: IO[bytes]) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return any(name.startswith("xl/") for name in archive.namelist())
    except zipfile.BadZipFile:
        return False
    finally:
        file.seek(0)


def read(file: IO[bytes], columns: Mapping[str, str], checkpoint: Callable[[], None]) -> Iterator[Record | UnusableRow]:
    data = file.read(limits.REQUEST_BYTES + 1)
    if len(data) > limits.REQUEST_BYTES:
        raise Unreadable(f"A workbook may have {limits.REQUEST_BYTES:,} bytes; save it as CSV.", code="too_large")
    try:
        sheets = conversion.sheets(data, checkpoint=checkpoint)
    except Unavailable as error:
        # An erasure reads waiting files too, and must not be held up by one that always fails.
        raise Unreadable(error.detail, code=error.code) from None
    headers = [None if sheet.hidden else csv_rows.header_among(sheet.rows, columns) for sheet in sheets]
    if not any(headers):
        raise Unreadable(f"In the workbook's visible sheets, {csv_rows.NO_HEADER}")
    for number, (sheet, header) in enumerate(zip(sheets, headers, strict=True), 1):
        if header:
            yield from (replace(row, sheet=number) for row in csv_rows.records(_rows(sheet), header, ",", columns))
        elif sheet.rows:
            cause = "It is hidden." if sheet.hidden else "No header names a column for the text."
            yield UnusableRow(1, f"{cause} None of its rows is imported.", skipped=True, sheet=number)


def _rows(sheet: Sheet) -> Table:
    uncalculated = set(sheet.uncalculated)
    for line, cells in sheet.rows:
        if line in uncalculated:
            yield UnusableRow(line, _UNCALCULATED)
        elif sum(map(len, cells)) > ROW_CHARACTERS:
            yield UnusableRow(line, TOO_LONG)
        else:
            yield line, cells
