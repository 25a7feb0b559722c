"""Tells a file's encoding and format, and streams its records."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import IO

from keepwell.core import decoding
from keepwell.core.decoding import Unreadable
from keepwell.lifecycle.importing import objects, tables, workbooks
from keepwell.lifecycle.importing.options import Format, ImportOptions
from keepwell.lifecycle.importing.records import ROW_CHARACTERS, Flaw, Record
from keepwell.writing.documents.formats import office

_SAMPLE = 2**16
_UNSUPPORTED = (b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF")


def read(
    file: IO[bytes], options: ImportOptions, checkpoint: Callable[[], None] = lambda: None
) -> tuple[Iterator[Record | Flaw], str | None]:
    """Returns the records, and the encoding. A workbook has none."""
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


def _records(file: IO[bytes], encoding: str, options: ImportOptions) -> Iterator[Record | Flaw]:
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
        raise decoding.not_text_in(encoding) from None


def _excerpt(file: IO[bytes]) -> bytes:
    """A file may not fit in memory and its first accent may come late, so later lines of plain ASCII are left out."""
    excerpt = bytearray(file.read(_SAMPLE) + file.readline(ROW_CHARACTERS))
    while len(excerpt) < 4 * _SAMPLE and (line := file.readline(ROW_CHARACTERS)):
        if not line.isascii():
            excerpt += line
    return bytes(excerpt)


def _format_of(head: str) -> Format:
    if not head.startswith("{"):
        return "json" if re.match(r"\[\s*([^A-Za-z\s]|\Z)", head) else "csv"
    first, second, *_ = [*(line.strip() for line in re.split("[\r\n]+", head, maxsplit=2)), ""]
    goes_on = first.endswith(("[", ":")) or (not first.endswith("}") and not second.startswith("{"))
    return "json" if goes_on else "jsonl"
