"""Reads a PDF's text, a page at a time."""

from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from keepwell.core.decoding import Unreadable
from keepwell.writing.documents.formats import base
from keepwell.writing.documents.formats.base import PAGE_BREAK

# PDFium marks a hyphen that splits a word at the end of a line.
_CLEANED = str.maketrans({"\x02": "", "\ufffe": "", PAGE_BREAK: "\n"})


def read_pdf(data: bytes) -> str:
    try:
        pages = _pages(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise Unreadable("The PDF is encrypted; save a copy without the password.", code="encrypted_file") from None
        raise Unreadable("The file is not a PDF, or is damaged.") from None
    if not any(pages):
        raise Unreadable("The PDF has no text layer. If it is a scan, run OCR on it first.", code="no_text")
    return PAGE_BREAK.join(pages)


def _pages(data: bytes) -> list[str]:
    pages = []
    characters = 0
    with closing(pypdfium2.PdfDocument(data)) as document:
        base.require_at_most(len(document), base.PAGES, "pages")
        for page in document:
            with closing(page), closing(page.get_textpage()) as layer:
                pages.append(layer.get_text_range().translate(_CLEANED).strip())
            characters += len(pages[-1])
            base.require_at_most(characters, base.CHARACTERS, "characters of text")
    return pages
