"""Reads an XLSX workbook's sheets as rows of text, for a document or for an import."""

import io
import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl

from keepwell.writing.documents.formats import base, records
from keepwell.writing.documents.formats.base import Sheet

# A spreadsheet keeps this many digits of a number.
_DIGITS = 15
_LITERALS = re.compile(r'"[^"]*"|[\\_].')


def read_xlsx(data: bytes) -> str:
    return records.joined(_sections(read_sheets(data)))


def read_sheets(data: bytes) -> list[Sheet]:
    # openpyxl gives either a formula or its saved result, so the two are read side by side.
    results = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False, data_only=True)
    formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
    sheets = []
    cell_count = 0
    characters = 0
    for result_sheet, formula_sheet in zip(results.worksheets, formulas.worksheets, strict=True):
        sheet = Sheet(result_sheet.title, hidden=result_sheet.sheet_state != "visible")
        for number, (row, formula_row) in enumerate(zip(_rows(result_sheet), _rows(formula_sheet), strict=True), 1):
            cells = [_text(cell) for cell in row]
            for place, (cell, formula_cell) in enumerate(zip(row, formula_row, strict=True)):
                # A formula whose result is the empty text has another type.
                if formula_cell.data_type == "f" and cell.value is None and cell.data_type == "n":
                    cells[place] = str(getattr(formula_cell.value, "text", formula_cell.value))
                    sheet.uncalculated.append(number)
            cell_count += len(cells) or 1
            characters += sum(map(len, cells))
            base.require_at_most(cell_count, base.CELLS, "cells")
            base.require_at_most(characters, base.CELL_CHARACTERS, "characters in its cells")
            if any(cell.strip() for cell in cells):
                sheet.rows.append((number, cells))
        sheets.append(sheet)
    return sheets


def _sections(sheets: list[Sheet]) -> Iterator[str]:
    for sheet in sheets:
        if sheet.rows:
            yield f"# {sheet.name}\n\n"
            yield from records.paragraphs([[cell.strip() for cell in cells] for _, cells in sheet.rows])


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state a smaller size than they fill
    yield from sheet.iter_rows()


def _text(cell: Any) -> str:
    """Returns a cell's text. Of a number's format it keeps only a percentage and leading zeros, which have meaning."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if not isinstance(value, int | float):
        return str(value)
    if "%" in _LITERALS.sub("", cell.number_format):
        return f"{value * 100:.{_DIGITS}G}%"
    width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
    return f"{value:.{_DIGITS}G}".zfill(width)
