"""Reads HTML and DOCX as Markdown, which keeps their headings, lists and tables."""

import io
import zipfile

import mammoth
from bs4 import BeautifulSoup
from markdownify import ATX, MarkdownConverter

from keepwell.documents.formats import terms
from keepwell.documents.formats.terms import Unreadable

_UNSEEN = ["script", "style", "template", "svg", "title"]
_ENCRYPTED = 0x1
# Nothing is escaped or emphasised, so that a quotation has the source's own characters.
_markdown = MarkdownConverter(
    heading_style=ATX,
    bullets="-",
    strip=["a", "img", "b", "strong", "i", "em"],
    escape_asterisks=False,
    escape_underscores=False,
    table_infer_header=True,
    wrap=True,
    wrap_width=None,
)


def read_html(html: str) -> str:
    try:
        soup = BeautifulSoup(html, "html.parser")
        for element in soup(_UNSEEN):
            element.extract()
        return str(_markdown.convert_soup(soup)).strip()
    except RecursionError:
        raise Unreadable("The document's elements are nested too deeply.") from None


def read_docx(data: bytes) -> str:
    try:
        entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except zipfile.BadZipFile:
        raise Unreadable("The file is not a DOCX, or is damaged.") from None
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise Unreadable("The file is encrypted; save a copy without the password.", code="encrypted_file")
    if not any(entry.filename.startswith("word/") for entry in entries):
        raise Unreadable("This format is not supported: it is a ZIP archive, but not a DOCX.", code="unknown_format")
    # zipfile never unpacks more than an entry declares.
    terms.require_at_most(sum(entry.file_size for entry in entries), terms.UNPACKED_BYTES, "bytes when unpacked")
    no_images = mammoth.images.img_element(lambda _image: {})
    return read_html(mammoth.convert_to_html(io.BytesIO(data), convert_image=no_images).value)
