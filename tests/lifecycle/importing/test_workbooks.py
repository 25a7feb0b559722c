"""Rows from XLSX."""

from datetime import datetime

from tests.callers import texts
from tests.commands import keepwell
from tests.lifecycle.importing.test_imports import run
from tests.writing.documents.files import docx, xlsx

NOTES = [
    ["Notes of March"],
    ["Text", "User", "Confidence", "Date"],
    ["Zoë rows,\nand sails.", (7, "000"), (0.5, "0%"), datetime(2024, 3, 5, 14, 30)],  # noqa: DTZ001
    [],
    ["=A3", "bo"],
    ["A rounded id.", 1.234567890123456e17],
]


def test_every_sheet_with_a_header_is_imported_and_the_rest_is_reported(admin):
    data = xlsx(Notes=NOTES, Totals=[["rows", 3]], More=[["text", "user"], ["Swims.", 12]])

    result = run(admin, data)

    rows, swims = sorted(admin.memories(), key=lambda memory: memory["user_id"])
    assert (rows["text"], rows["user_id"], rows["confidence"]) == ("Zoë rows,\nand sails.", "007", 0.5)
    assert rows["valid_from"] == "2024-03-05T14:30:00Z"
    assert (swims["text"], swims["user_id"]) == ("Swims.", "12")
    assert [(one["line"], one["result"], one["cause"][:20]) for one in result["problems"]] == [
        (1, "skipped", "Sheet 1: It stands a"),
        (5, "bad", "Sheet 1: A formula h"),
        (6, "bad", "Sheet 1: user_id: wa"),
        (1, "skipped", "Sheet 2: No header n"),
    ]


def test_the_command_does_not_take_a_workbook_for_an_archive(team, admin, tmp_path):
    (tmp_path / "notes.xlsx").write_bytes(xlsx(Notes=[["text", "agent"], ["Rows.", "bot"]]))

    keepwell("import", tmp_path / "notes.xlsx", "--workspace", "acme", "--project", team.project.name, "--user-id=ana")

    assert texts(admin.memories(user_id="ana")) == ["Rows."]


def test_a_file_that_gives_no_rows_says_why(admin):
    assert "no workbook" in admin.post("/imports", docx("Hi"), wait=30)["error"]["detail"]
    assert "no header" in admin.post("/imports", xlsx(Notes=[["a", "b"]]), wait=30)["error"]["detail"]
