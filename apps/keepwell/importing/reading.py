"""Tells a file's encoding and format, and streams its records."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO

from keepwell.documents.formats.decoding import decoded
from keepwell.documents.formats.terms import Unreadable
from keepwell.importing import objects, tables
from keepwell.importing.options import Format, ImportOptions
from keepwell.importing.records import ROW_CHARACTERS, Flaw, Record

_SAMPLE = 2**16
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF")


def records(file: IO[bytes], options: ImportOptions) -> Iterator[Record | Flaw]:
    if file.read(4).startswith(_PACKED):
        raise Unreadable("The file is a workbook, a PDF or an archive. Save it as CSV, or unpack it.")
    encoding = options.encoding or _encoding_of(file)
    file.seek(0)
    # A byte that the encoding lacks then spoils only its own row.
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
    try:
        head = text.read(_SAMPLE)
        text.seek(0)
        text.read(head.startswith("\ufeff"))
        head = head.removeprefix("\ufeff")
        if not head.strip():
            raise Unreadable("The file is empty.")
        kind = _format_of(head.lstrip()) if options.format in (None, "mem0") else options.format
        if kind == "csv":
            yield from tables.read(text, head, options.columns)
        else:
            yield from objects.read_lines(text, options) if kind == "jsonl" else objects.read(text, options)
    except UnicodeError:
        raise Unreadable(f"The file is not text in {encoding}; name its own in `encoding`.") from None


def _encoding_of(file: IO[bytes]) -> str:
    """The first accent may come late in a large file, so the sample is of the lines that are not UTF-8."""
    file.seek(0)
    if (marked := json.detect_encoding(file.read(4))) != "utf-8":
        return marked
    file.seek(0)
    sample, lead = bytearray(), 0
    while len(sample) < _SAMPLE and (line := file.readline(ROW_CHARACTERS)):
        if not line.isascii():
            read = line.decode(errors="replace")
            broken = read.count("\ufffd")
            lead += len(read) - len(read.encode("ascii", "ignore")) - 2 * broken
            sample += line if broken else b""
    return "utf-8" if lead > 0 or not sample else decoded(bytes(sample), None, html=False)[1]


def _format_of(head: str) -> Format:
    if not head.startswith("{"):
        return "json" if re.match(r"\[\s*([^A-Za-z\s]|\Z)", head) else "csv"
    first, second, *_ = [*(line.strip() for line in re.split("[\r\n]+", head, maxsplit=2)), ""]
    goes_on = first.endswith(("[", ":")) or (not first.endswith("}") and not second.startswith("{"))
    return "json" if goes_on else "jsonl"
