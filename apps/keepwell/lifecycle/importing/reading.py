"""Detects a file's encoding and format, and streams its records."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import IO

from keepwell.core import decoding
from keepwell.core.decoding import Unreadable
from keepwell.lifecycle.importing import csv_rows, json_rows, workbooks
from keepwell.lifecycle.importing.options import Format, ImportOptions
from keepwell.lifecycle.importing.records import ROW_CHARACTERS, Record, UnusableRow
from keepwell.writing.documents.formats import office

_SAMPLE = 2**16
_UNSUPPORTED = (b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF")


def read(
    file: IO[bytes], options: ImportOptions, checkpoint: Callable[[], None] = lambda: None
) -> tuple[Iterator[Record | UnusableRow], str | None]:
    """Returns the file's records and its encoding. A workbook has no encoding."""
    start = file.read(4)
    file.seek(0)
    if start.startswith(_UNSUPPORTED):
        raise Unreadable(
            "The file is a PDF, an archive, or a workbook that is old or has a password. "
            "Save it as XLSX or CSV, or unpack it."
        )
    if start == office.SIGNATURE or options.format == "xlsx":
        return workbooks.read(file, options.columns, checkpoint), None
    encoding = options.encoding or decoding.encoding_of(_excerpt(file))
    return _records(file, encoding, options), codecs.lookup(encoding).name


def _records(file: IO[bytes], encoding: str, options: ImportOptions) -> Iterator[Record | UnusableRow]:
    file.seek(0)
    # A byte that the encoding lacks then spoils only its own row.
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
    try:
        head = text.read(_SAMPLE)
        text.seek(0)
        if head.startswith("\ufeff"):
            text.read(1)
        head = head.removeprefix("\ufeff")
        if not head.strip():
            raise Unreadable("The file is empty.")
        kind = _format_of(head.lstrip()) if options.format in (None, "mem0") else options.format
        if kind == "csv":
            yield from csv_rows.read(text, head, options.columns)
        elif kind == "jsonl":
            yield from json_rows.read_lines(text, options)
        else:
            yield from json_rows.read(text, options)
    except UnicodeError:
        raise decoding.not_text_in(encoding) from None


def _excerpt(file: IO[bytes]) -> bytes:
    """Returns the part of a file from which its encoding is detected.

    A file may not fit in memory and its first accent may come late, so later lines of plain ASCII are left out.
    """
    excerpt = bytearray(file.read(_SAMPLE) + file.readline(ROW_CHARACTERS))
    while len(excerpt) < 4 * _SAMPLE and (line := file.readline(ROW_CHARACTERS)):
        if not line.isascii():
            excerpt += line
    return bytes(excerpt)


def _format_of(head: str) -> Format:
    if not head.startswith("{"):
        return "json" if re.match(r"\[\s*([^A-Za-z\s]|\Z)", head) else "csv"
    lines = [line.strip() for line in re.split("[\r\n]+", head, maxsplit=2)]
    first = lines[0]
    second = lines[1] if len(lines) > 1 else ""
    goes_on = first.endswith(("[", ":")) or (not first.endswith("}") and not second.startswith("{"))
    return "json" if goes_on else "jsonl"
