"""Files as people save them, down to the memories that they propose."""

import io
import json
import tracemalloc
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.core.errors import Invalid, Unprocessable
from keepwell.lifecycle.importing import reading
from keepwell.lifecycle.importing.cell_escaping import escape, unescape
from keepwell.lifecycle.importing.interpreting import Skipped, cause_of, proposal
from keepwell.lifecycle.importing.options import ImportOptions
from keepwell.lifecycle.importing.records import ROW_CHARACTERS, UnusableRow
from keepwell.lifecycle.importing.timestamps import UnclearTimestamp, read_timestamp

CLEAN = 'text,user_id,confidence,timestamp\n"Zoë likes crème brûlée,\nand tea.",007,0.5,2024-03-25\nShe rows.,007,,\n'
ROWS = [
    {
        "text": "Zoë likes crème brûlée,\nand tea.",
        "user_id": "007",
        "confidence": 0.5,
        "timestamp": "2024-03-25T00:00:00Z",
    },
    {"text": "She rows.", "user_id": "007"},
]
GERMAN = "Text ;User ID;CONFIDENCE;Timestamp;;\r\n"
GERMAN += '"Zoë likes crème brûlée,\nand tea.";007;0,5;25.03.2024;;\r\n;;;\r\nShe rows.;007\r\n'


def read(data, **given):
    """By line: each row's fields, or its cause."""
    options = ImportOptions(**given)
    found = []
    for record in reading.read(io.BytesIO(data.encode() if isinstance(data, str) else data), options)[0]:
        try:
            row = record.cause if isinstance(record, UnusableRow) else proposal(record, options).memory
        except (Invalid, Skipped) as error:
            row = cause_of(error)
        found.append((record.line, row if isinstance(row, str) else row.model_dump(mode="json", exclude_none=True)))
    return found


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        GERMAN,
        f"```csv\n{CLEAN}```\n",
        "sep=;\r\n" + GERMAN,
        GERMAN.replace(";", "\t"),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2).encode("utf-16"),
        "\n\n".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        json.dumps({"count": 2, "next": None, "results": ROWS}, indent=1),
        json.dumps([{"results": [row]} for row in ROWS]),
        "\n".join(json.dumps({"results": [row], "next": "2"}) for row in ROWS),
    ],
    ids=lambda data: str(len(data)),
)
def test_every_way_to_save_a_file_gives_the_same_rows(data):
    assert [row for _, row in read(data)] == ROWS


def test_rows_above_the_header_are_reported():
    first, second, *rows = read("Memory\nExported for the team; March\n\n" + GERMAN)

    assert [(line, "above the header" in cause) for line, cause in (first, second)] == [(1, True), (2, True)]
    assert [row for _, row in rows] == ROWS


def test_an_accent_far_down_the_file_decides_its_encoding():
    data = "text\n" + "Plain words.\n" * 6000 + "Café crème à Zürich.\n"

    *_, last = reading.read(io.BytesIO(data.encode("cp1252")), ImportOptions())[0]

    assert last.members == {"text": "Café crème à Zürich."}


def test_one_broken_byte_spoils_only_its_row():
    (_, first), (_, second) = read("text\nZoë in Zürich.\n".encode() + b"Caf\xe9\n", encoding="utf-8")

    assert first == {"text": "Zoë in Zürich."}
    assert "encoding" in second


def test_a_broken_row_is_named_by_its_line_and_the_rows_below_are_read():
    table = read(
        f'text,user_id\n"One\ntwo",a\n"Open,a\nFine,a\nToo,many,cells\n{"x" * 2 * ROW_CHARACTERS},a\n"Last",a\n'
    )
    lines = read('{"text": "a",\n{"text": "b"}\n\n3\n{"text": "c", "text": "d"}\n{"text": "\\ud83d"}\n{"text": "e"}')
    array = read('[\r\n {"text": "a"},\r\n 7,\r\n {\r\n  "text": "b"\r\n },\r\n {"text": "cut')

    def bad(rows):
        return {line: isinstance(row, str) for line, row in rows}

    assert bad(table) == {2: False, 4: True, 5: False, 6: True, 7: True, 8: False}
    assert bad(lines) == {1: True, 2: False, 4: True, 5: True, 6: True, 7: False}
    assert bad(array) == {2: False, 3: True, 4: False, 7: True}
    assert "rest of the file was not read" in array[-1][1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("note,user\nHello,a\n", "no header"),
        ("text,Text\na,b\n", "Columns 1 and 2"),
        (b"PK\x03\x04...", "damaged"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX"),
        (" \n", "empty"),
    ],
)
def test_a_file_that_cannot_be_read_at_all_says_why(data, cause):
    with pytest.raises(Unprocessable, match=cause):
        read(data)


def test_columns_are_mapped_or_ignored_and_all_others_are_metadata():
    columns = {"note": "text", "Who": "user_id", "kind": "metadata.sort", "Junk": "ignore"}

    [(_, row)] = read("Note,Who,kind,Junk,Team,text,\nHi.,a,tip,x,Red,other,loose\n", columns=columns)

    metadata = {"sort": "tip", "Team": "Red", "text": "other", "column 7": "loose"}
    assert row == {"text": "Hi.", "user_id": "a", "metadata": metadata}


def test_a_value_becomes_a_number_only_where_nothing_is_lost_or_guessed():
    rows = read("text;value\n" + "".join(f"a;{cell}\n" for cell in ("42", "1,5", "1.10", "007", "1,234", "[1]")))

    assert [row["value"] for _, row in rows] == [42, 1.5, "1.10", "007", "1,234", [1]]


@pytest.mark.parametrize(
    ("written", "order", "meant"),
    [
        ("2024-03-05T14:30:00-07:00", None, "2024-03-05T14:30:00-07:00"),
        ("2024/3/5 14:30 UTC", None, "2024-03-05T14:30:00+00:00"),
        ("3/5/24 2:30 PM", "mdy", "2024-03-05T14:30:00+01:00"),
        ("05/03/2024", "dmy", "2024-03-05T00:00:00+01:00"),
        ("Tue, 05 Mar 2024 14:30:00 +0200", None, "2024-03-05T14:30:00+02:00"),
        ("March 5th, 2024 at 12:05 am", None, "2024-03-05T00:05:00+01:00"),
        ("5-Mar-24", None, "2024-03-05T00:00:00+01:00"),
        ("1709649000000", None, "2024-03-05T14:30:00+00:00"),
        ("45356,5", None, "2024-03-05T12:00:00+01:00"),
    ],
)
def test_dates_are_read_as_they_are_spelt(written, order, meant):
    assert read_timestamp(written, order, ZoneInfo("Europe/Berlin")).isoformat() == meant


@pytest.mark.parametrize(
    ("written", "cause"),
    [("05/03/2024", "date_order"), ("2024-10-27 02:30", "clocks change"), ("2024-03-05 10:00 CST", "not a date")],
)
def test_a_date_that_could_be_two_is_not_guessed(written, cause):
    with pytest.raises(UnclearTimestamp, match=cause):
        read_timestamp(written, None, ZoneInfo("Europe/Berlin"))


@settings(max_examples=200)
@given(st.sampled_from(["text,date\n", "  [{", "   {", '{"results":[']), st.text('"\n\r,;:{}[]a1 /\\\x00', max_size=30))
def test_no_file_crashes_a_reader(start, rest):
    assert all(1 <= line <= 32 for line, _ in read(start + rest, encoding="utf-8"))


@settings(max_examples=300)
@given(st.text("'=+-@ \t\r\n;\"0a1", max_size=8))
def test_no_guarded_cell_starts_a_formula_and_the_guard_comes_off_exactly(cell):
    safe = escape(cell)

    assert unescape(safe) == cell
    for part in safe.replace("\t", ";").replace("\r", ";").replace("\n", ";").split(";"):
        assert not part.lstrip(' "').startswith(tuple("=+-@"))


def test_one_json_array_is_not_held_whole():
    file = io.BytesIO(json.dumps({"results": [{"memory": "x" * 20_000}] * 1500}).encode())

    tracemalloc.start()
    count = sum(1 for _ in reading.read(file, ImportOptions())[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert count == 1500
    assert peak < 15_000_000
