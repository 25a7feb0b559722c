"""Word's headers and footers, workbooks and presentations."""

import io
from datetime import date

import pptx
import pytest
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI

from keepwell.core.decoding import Unreadable
from keepwell.writing.documents.formats import base
from tests.writing.documents.files import docx, find, upload, xlsx
from tests.writing.documents.test_formats import read

STOCK = [["item", "price", "bought"], ["Rope", 0.1 + 0.2, date(2024, 3, 5)], [], ["Oar", 12, None]]


def presentation():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Winter"
    slide.placeholders[1].text = "Boats come out in May."
    slide.notes_slide.notes_text_frame.text = "Mention the crane."
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Fees"
    table = slide.shapes.add_table(2, 2, 0, 0, 9, 9).table
    for cell, text in zip(table.iter_cells(), ["Berth", "Fee", "North", "40"], strict=True):
        cell.text = text
    drawn = b'<m xmlns="urn:drawing"><p><r><t>Haul </t></r><r><t>out</t></r></p></m>'
    diagram = Part(PackURI("/ppt/diagrams/data1.xml"), CONTENT_TYPE.DML_DIAGRAM_DATA, deck.part.package, drawn)
    slide.part.relate_to(diagram, RELATIONSHIP_TYPE.DIAGRAM_DATA)
    saved = io.BytesIO()
    deck.save(saved)
    return saved.getvalue()


def test_a_docx_keeps_its_headers_and_footers_once():
    header = '<hdr xmlns="urn:word"><p><r><t>Dra</t></r><r><t>ft</t><tab/><t>2025</t></r></p></hdr>'
    footer = '<ftr xmlns="urn:word"><p><r><t>Valid until June.</t></r></p></ftr>'
    parts = {"word/footer1.xml": footer, "word/header1.xml": header, "word/header2.xml": header}

    assert read("a.docx", docx("# Tides", "High.", **parts)) == "Draft 2025\n\nValid until June.\n\n# Tides\n\nHigh."


def test_each_sheet_is_a_section_of_records():
    text = read("a.xlsx", xlsx(Stock=STOCK, Empty=[], Sums=[["Total", "=1+2"]]))

    stock = "item: Rope\nprice: 0.3\nbought: 2024-03-05\n\nitem: Oar\nprice: 12"
    assert text == f"# Stock\n\n{stock}\n\n# Sums\n\nTotal, =1+2"


def test_percentages_and_leading_zeros_are_read_as_shown():
    data = xlsx(Rates=[[(0.07, "0%"), (42, "00000"), (5, '0" %"'), True]])

    assert read("a.xlsx", data) == "# Rates\n\n7%, 00042, 5, TRUE"


def test_a_presentation_keeps_its_notes_groups_tables_and_diagrams():
    assert read("a.pptx", presentation()).split("\n\n") == [
        *("# Slide 1: Winter", "Boats come out in May.", "Notes: Mention the crane."),
        *("# Slide 2", "Fees", "Berth: North\nFee: 40", "Haul out"),
    ]


def test_both_are_searched_under_their_headings(agent):
    assert upload(agent, "deck", presentation())["result"]["format"] == "pptx"
    assert upload(agent, "stock", xlsx(Stock=STOCK))["result"]["format"] == "xlsx"

    assert find(agent, "crane")[0]["heading"] == "Slide 1: Winter"
    assert find(agent, "price of rope")[0]["heading"] == "Stock"


@pytest.mark.parametrize(
    ("limit", "make", "cause"),
    [
        ("UNPACKED_BYTES", presentation, "unpacked"),
        ("PACKED_FILES", presentation, "files inside"),
        ("PAGES", presentation, "slides"),
        ("UNPACKED_BYTES", lambda: xlsx(Stock=STOCK), "unpacked"),
        ("CELLS", lambda: xlsx(Stock=STOCK), "1 cells"),
        ("CELL_CHARACTERS", lambda: xlsx(Stock=STOCK), "characters"),
    ],
)
def test_a_file_that_unpacks_to_too_much_is_refused(monkeypatch, limit, make, cause):
    monkeypatch.setattr(base, limit, 1)

    with pytest.raises(Unreadable, match=cause):
        read("a", make())
