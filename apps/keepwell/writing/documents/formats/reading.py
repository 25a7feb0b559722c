"""Tells a file's format, and hands it to that format's reader."""

import re
from pathlib import PurePosixPath

from keepwell.core.decoding import Unreadable, decode, encoding_of
from keepwell.core.storable import UNSTORABLE
from keepwell.writing.documents.formats import base, office
from keepwell.writing.documents.formats.base import Converted, Format, Hints
from keepwell.writing.documents.formats.records import read_csv, read_json

BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys([".txt", ".text", ".log", ".rst"], "text"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    ".json": "json",
    ".pdf": "pdf",
    ".docx": "docx",
    ".xlsx": "xlsx",
    ".pptx": "pptx",
}
_MEDIA_TYPES: dict[Format, str] = {
    "text": "text/plain",
    "markdown": "text/markdown",
    "html": "text/html",
    "csv": "text/csv",
    "json": "application/json",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
}
_KNOWN = "Send text, Markdown, HTML, PDF, DOCX, XLSX, PPTX, CSV or JSON."
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_LINE_END = re.compile("\r\n?")


def convert(data: bytes, hints: Hints) -> Converted:
    format_ = format_of(data, hints)
    encoding = None
    # The readers' libraries are loaded only when needed, since each file gets a new process.
    if format_ == "pdf":
        from keepwell.writing.documents.formats.pdf import read_pdf

        text = read_pdf(data)
    elif format_ == "docx":
        from keepwell.writing.documents.formats.markup import read_docx

        text = read_docx(data)
    elif format_ == "xlsx":
        from keepwell.writing.documents.formats.workbooks import read_xlsx

        text = read_xlsx(data)
    elif format_ == "pptx":
        from keepwell.writing.documents.formats.slides import read_pptx

        text = read_pptx(data)
    else:
        text, encoding = decode(data, hints.encoding or encoding_of(data, declared=_declared_encoding(data, format_)))
        text = _restructured(_LINE_END.sub("\n", text.replace("\x00", "")), format_)
    base.require_at_most(len(text), base.CHARACTERS, "characters of text")
    if not text.strip():
        raise Unreadable("The document holds no text.", code="no_text")
    return Converted(format_, UNSTORABLE.sub("\ufffd", _LINE_END.sub("\n", text)), encoding)


def format_of(data: bytes, hints: Hints) -> Format:
    claimed = _claimed_format(data, hints)
    return office.format_of(data) if claimed in ("docx", "xlsx", "pptx") else claimed


def _claimed_format(data: bytes, hints: Hints) -> Format:
    """Returns the format that the file seems to have: by its first bytes, else its name, else its media type."""
    if data.startswith(_OLD_OFFICE):
        # Office wraps a file that has a password in its older container.
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("The file is encrypted; save a copy without the password.", code="encrypted_file")
        raise Unreadable("The file is in an older Office format; save it as DOCX, XLSX or PPTX.", code="unknown_format")
    if hints.format:
        return hints.format
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(office.SIGNATURE):
        return office.format_of(data)
    suffix = PurePosixPath(hints.filename).suffix.lower()
    by_type = (format_ for format_, media_type in _MEDIA_TYPES.items() if media_type == hints.media_type)
    if found := BY_SUFFIX.get(suffix) or next(by_type, None):
        return found
    if suffix and not hints.media_type.startswith("text/"):
        raise Unreadable(
            f"The format {suffix[:20]} is not supported. {_KNOWN} If it is one of those, name it in `format`.",
            code="unknown_format",
        )
    return "text"


def _declared_encoding(data: bytes, format_: Format) -> str | None:
    if format_ != "html":
        return None
    from bs4.dammit import EncodingDetector

    return EncodingDetector.find_declared_encoding(data, is_html=True)


def _restructured(text: str, format_: Format) -> str:
    if format_ == "html":
        from keepwell.writing.documents.formats.markup import read_html

        return read_html(text)
    if format_ == "csv":
        return read_csv(text)
    if format_ == "json":
        return read_json(text)
    return text
