"""Reading each format, as people really save it, and cutting its text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.core.decoding import Unreadable
from keepwell.writing.documents import chunking
from keepwell.writing.documents.formats import base
from keepwell.writing.documents.formats.base import Hints
from keepwell.writing.documents.formats.reading import convert
from keepwell.writing.documents.statements import most_useful, statements
from tests.writing.documents.files import docx, pdf, zipped

CLEAN = {
    "a.txt": "The café opens at nine.\n\nZoë has the key to the crêperie.\n",
    "a.md": "# Café\n\nZoë has the key.\n",
    "a.html": "<h1>Café</h1>\n<p>Zoë has\nthe key.</p>\n",
    "a.csv": "name,room\nZoë,Café\nAndré,Loft\n",
    "a.json": '{"name": "Zoë",\n "rooms": ["Café"]}\n',
}
PIECES = st.sampled_from(
    ["# ", "## Tea", "\n", "\n\n", "```", " ", "word ", "Ends. ", "陶艺。", "😀", "\f", "x" * 1500]
)


def read(filename, data, **hints):
    return convert(data.encode() if isinstance(data, str) else data, Hints(filename, **hints)).text


@pytest.mark.parametrize("filename", CLEAN)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_file_saved_on_windows_reads_as_the_clean_one(filename, encoding):
    saved = CLEAN[filename].replace("\n", "\r\n").encode(encoding)

    assert read(filename, saved) == read(filename, CLEAN[filename])


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("iso-8859-2", "iso-8859-2", "Mieszka w Łodzi, żółć."),
        ("euc-jp", "euc-jp", "東京に住んでいます。"),
        ("iso-8859-1", "cp1252", "It’s €300 in Köln."),
        ("iso-8859-2", "utf-8", "Mieszka w Łodzi, żółć."),
    ],
)
def test_a_page_is_read_in_the_encoding_that_it_declares_unless_it_is_utf8(declared, encoding, text):
    assert read("page.html", f'<html><meta charset="{declared}"><p>{text}</p>'.encode(encoding)).strip() == text


def test_another_script_is_detected_or_can_be_named():
    text = "Склад закрывается в пять часов вечера, а по субботам он не работает совсем."

    assert read("a.txt", text.encode("cp1251")) == text
    assert read("a.txt", "Łódź".encode("cp1250"), encoding="cp1250") == "Łódź"


@pytest.mark.parametrize(
    "saved",
    [
        'item,price\nRope,"4,50"\n"Oar, ash",12\n',
        "item;price\nRope;4,50\nOar, ash;12\n",
        "item\tprice\n\nRope\t4,50\nOar, ash\t12\n\t\n",
        "sep=|\nitem|price\nRope|4,50\nOar, ash|12",
    ],
)
def test_each_row_of_a_table_names_its_columns_whatever_parts_them(saved):
    assert read("a.csv", saved) == "item: Rope\nprice: 4,50\n\nitem: Oar, ash\nprice: 12"


def test_a_title_above_a_table_is_not_taken_for_its_header():
    assert read("a.csv", "Stock;\n\nitem;price\nRope;4;spare\n") == "Stock\n\nitem: Rope\nprice: 4\nspare"
    assert read("a.csv", "Goods,,Cost,\nitem,size,net,tax\nRope\x00,9,4,1\n").startswith("Goods, Cost\n\nitem: Rope\n")


@pytest.mark.parametrize(
    "rows",
    [
        [["Rope", "4"], ["Oar", "12"], ["Sail", "90"]],
        [["Ana", "Riga"], ["Bo", "Oslo"]],
        [["2024-03-05", "The ferry left late."], ["2024-03-06", "It was on time."]],
        [["ana@example.org", "gold"], ["bo@example.org", "silver"]],
    ],
)
def test_a_table_without_a_header_keeps_its_first_row_and_gets_no_names(rows):
    assert read("a.csv", "\n".join(map(";".join, rows))) == "\n\n".join(map(", ".join, rows))


@pytest.mark.parametrize(
    ("saved", "record"),
    [
        ("Port,2023,2024\nCobh,41,57", "Port: Cobh\n2023: 41\n2024: 57"),
        ("Frage,Antwort\nWann,Um sechs Uhr am Abend.", "Frage: Wann\nAntwort: Um sechs Uhr am Abend."),
        ("Name,Port\nTern,Cobh", "Name: Tern\nPort: Cobh"),
    ],
)
def test_a_header_is_told_from_the_rows_below_it(saved, record):
    assert read("a.csv", saved) == record


def test_a_log_with_colour_codes_is_text():
    assert read("a.log", "\x1b[31mCafé down\x1b[0m") == "\x1b[31mCafé down\x1b[0m"


def test_json_keeps_its_paths_and_the_spelling_of_its_numbers():
    saved = '{"boats": [{"name": "Tern", "m": 4.50}, {"name": "Auk", "sold": true}]}'

    assert read("a.json", saved) == "boats.name: Tern\nboats.m: 4.50\n\nboats.name: Auk\nboats.sold: true"


def test_html_and_docx_keep_headings_and_lose_scripts():
    html = "<script>track()</script><h1>Tides</h1><p>High at <b>6_15</b> &amp; falling.</p>"

    assert read("a.html", html) == "# Tides\n\nHigh at 6_15 & falling."
    assert read("misnamed.txt", docx("# Tides", "High at 6_15 & falling.")) == read("a.html", html)


@pytest.mark.parametrize(
    ("filename", "data", "code", "cause"),
    [
        ("a.pdf", pdf("", ""), "no_text", "scan"),
        ("a.pdf", pdf("Sealed.", encrypted=True), "encrypted_file", "password"),
        ("a.pdf", b"%PDF-1.4 and no more", "unreadable_file", "damaged"),
        ("a.pdf", pdf(*["x"] * 4), "too_large", "3 pages"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted_file", "password"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "unknown_format", "older Office"),
        ("a.docx", docx("Hi", padding="0" * 9000), "too_large", "unpacked"),
        ("a.odt", zipped({"content.xml": ""}), "unknown_format", "not a DOCX"),
        ("a.png", b"\x89PNG\r\n", "unknown_format", ".png"),
        ("a.txt", bytes(range(256)) * 4, "unknown_format", "binary"),
        ("a.json", b'{"a":\n', "unreadable_file", "line 2"),
        ("a.json", b"[" * 5000, "unreadable_file", "nested"),
        ("a.html", b"<div>" * 5000, "unreadable_file", "nested"),
        ("a.csv", b"h" * 50 + b",b\n" + b"1,2\n" * 200, "too_large", "characters"),
        ("a.txt", b" \n", "no_text", "no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(monkeypatch, filename, data, code, cause):
    for limit, value in {"PAGES": 3, "UNPACKED_BYTES": 8000, "CHARACTERS": 8000}.items():
        monkeypatch.setattr(base, limit, value)

    with pytest.raises(Unreadable, match=cause) as failure:
        read(filename, data)

    assert failure.value.code == code


@settings(max_examples=60)
@given(st.sampled_from(list(CLEAN)), st.binary(max_size=60) | st.text(',;"\n\r[]{}<>a:1 ').map(str.encode))
def test_any_bytes_give_text_that_can_be_stored_or_a_reason(filename, data):
    try:
        said = read(filename, data)
    except Unreadable as error:
        said = error.detail

    assert said.strip().encode()
    assert not {"\x00", "\r"} & set(said)


@given(st.lists(PIECES, max_size=60).map("".join), st.sampled_from(["text", "markdown", "pdf"]))
def test_chunks_hold_every_word_once_and_sentences_quote_their_place(text, format_):
    quoted = [text[span.start : span.end] for span in chunking.chunks(text, format_)]

    assert "".join("".join(quoted).split()) == "".join(text.split())
    assert all(0 < len(one.strip()) <= len(one) <= chunking.LONGEST for one in quoted)
    assert all(one.text.split() == text[one.span.start : one.span.end].split() for one in statements(text, format_))


def test_chunks_follow_headings_but_not_comments_in_code():
    text = "# Boats\n## Tern\nA skiff.\n```\n# no heading\n```\n## Auk\nA ketch.\n# Crew\nTwo."

    assert [span.heading for span in chunking.chunks(text, "markdown")] == ["Boats > Tern", "Boats > Auk", "Crew"]


def test_an_underlined_heading_starts_a_section_but_a_rule_or_front_matter_does_not():
    text = "---\nby: Vey\n---\n\nBoats\n=====\n## Tern\n- A skiff\n---\nOld.\n\n---\n\nAuk\n---\nA ketch."

    assert [span.heading for span in chunking.chunks(text, "markdown")] == ["", "Boats > Tern", "Boats > Auk"]


def test_an_insertion_moves_only_the_cuts_near_it():
    def cut(text):
        return {text[span.start : span.end] for span in chunking.chunks(text, "text")}

    text = "\n\n".join(f"Berth {number} takes boats of up to {number * 7} feet." for number in range(400))

    assert len(cut(f"{'A new opening line. ' * 9}\n\n{text}") - cut(text)) <= 3 < len(cut(text)) / 5


def test_rules_are_proposed_first_and_fragments_never():
    text = "# Yard\nDr. Vey runs the\nyard. It is very tidy. Who has the key?\n- Boats must be insured."
    found = list(statements(text, "markdown"))

    assert [one.text for one in found] == ["Dr. Vey runs the yard.", "Boats must be insured."]
    assert most_useful(found, 1) == found[1:]
