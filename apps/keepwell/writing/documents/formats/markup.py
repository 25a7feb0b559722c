"""Reads HTML and DOCX as Markdown, which keeps their headings, lists and tables."""

import io
import re
import zipfile
from xml.etree import ElementTree

import mammoth
from bs4 import BeautifulSoup
from markdownify import ATX, MarkdownConverter

from keepwell.core.decoding import Unreadable

_INVISIBLE = ["script", "style", "template", "svg", "title"]
_MARGIN_PART = re.compile(r"word/(header|footer)[^/]*\.xml")
_AS_TEXT = {"p": "\n", "br": "\n", "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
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
        for element in soup(_INVISIBLE):
            element.extract()
        return str(_markdown.convert_soup(soup)).strip()
    except RecursionError:
        raise Unreadable("The document's elements are nested too deeply.") from None


def read_docx(data: bytes) -> str:
    """Returns the document as Markdown. Headers and footers come first, where they fall under no heading."""
    no_images = mammoth.images.img_element(lambda _image: {})
    body = read_html(mammoth.convert_to_html(io.BytesIO(data), convert_image=no_images).value)
    return "\n\n".join([*_headers_and_footers(data), body]).strip()


def _headers_and_footers(data: bytes) -> list[str]:
    """Returns the lines of the headers and footers, which Mammoth leaves out. A repeated line is given once."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = sorted(filter(_MARGIN_PART.fullmatch, archive.namelist()), key=lambda name: ("footer" in name, name))
    pieces = []
    for part in parts:
        for element in ElementTree.fromstring(archive.read(part)).iter():
            tag = element.tag.rpartition("}")[2]
            pieces.append(element.text or "" if tag == "t" else _AS_TEXT.get(tag, ""))
    lines = (" ".join(line.split()) for line in "".join(pieces).split("\n"))
    return list(dict.fromkeys(filter(None, lines)))
