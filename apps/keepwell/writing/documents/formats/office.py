"""Checks the ZIP archive of a DOCX, an XLSX or a PPTX against the limits, and tells which of them it is."""

import io
import zipfile

from keepwell.core.decoding import Unreadable
from keepwell.writing.documents.formats import base
from keepwell.writing.documents.formats.base import Format

SIGNATURE = b"PK\x03\x04"

_BY_FOLDER: dict[str, Format] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_ENCRYPTED = 0x1


def format_of(data: bytes) -> Format:
    """Returns the archive's format. Raises `Unreadable` if it is not safe to unpack."""
    try:
        entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except zipfile.BadZipFile:
        raise Unreadable("The file is not a DOCX, an XLSX or a PPTX, or is damaged.") from None
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise Unreadable("The file is encrypted; save a copy without the password.", code="encrypted_file")
    base.require_at_most(len(entries), base.PACKED_FILES, "files inside it")
    # zipfile never gives more than an entry declares.
    base.require_at_most(sum(entry.file_size for entry in entries), base.UNPACKED_BYTES, "bytes when unpacked")
    folders = {entry.filename.partition("/")[0] for entry in entries}
    for folder, format_ in _BY_FOLDER.items():
        if folder in folders:
            return format_
    raise Unreadable(
        "This format is not supported: it is a ZIP archive, but not a DOCX, an XLSX or a PPTX.", code="unknown_format"
    )
