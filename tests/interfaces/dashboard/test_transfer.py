"""Snapshots, exports and imports in the dashboard."""

import io

import pytest

from tests.callers import Team, texts
from tests.interfaces.dashboard.visitors import Visitor, text_of

ROWS = b"Note,user,date\nTakes tea.,ana,2024-03-01\n\nOwns a canoe.,ana,soon\n"


def downloaded(owner, **fields):
    page = owner.send("start_export", **fields)
    return owner.client.get(page.select_one("a[href$='/file']")["href"]).getvalue()


def test_a_snapshot_shows_what_changed_is_branched_and_is_restored(team, owner, admin):
    admin.store("Takes tea.")
    owner.send("take_snapshot", name="Before rules")
    admin.store("Owns a canoe.")
    admin.patch("/settings", {"restore_days": 12})
    admin.put("/policy", {"rules": [{"name": "health", "match": {"namespace": ["health"]}, "effect": "hold"}]})
    named = {"name": "before rules"}
    branch = f"{team.project.name} b"

    changes = owner.open("compare_snapshot", **named)
    assert [text_of(row) for row in changes.select("tbody tr")] == ["Restore days 30 12", "Owns a canoe. user u1 added"]
    assert text_of(changes.select_one(".rule")) == "health added When namespace is health: hold."
    assert changes.ins is None
    assert "Open the branch" in text_of(owner.send("branch_snapshot", **named, project=branch))
    assert "are the same" in text_of(owner.open("compare_snapshot", **named, against=f"branch:{branch}"))
    Visitor(team, "admin").open("compare_snapshot", **named, against=f"branch:{branch}", expect=403)
    owner.send("restore_snapshot", **named, confirmed="yes", expect=400)
    assert "before-restore-" in text_of(owner.send("restore_snapshot", **named, confirmed="before rules"))
    assert texts(admin.memories()) == ["Takes tea."]
    for odd in ({"against": "limit:1"}, {"against": "snapshot:"}, {"cursor": "x"}):
        owner.open("compare_snapshot", **named, **odd, expect=400)


def test_an_export_is_downloaded_audited_and_imported_elsewhere(owner, admin, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    admin.store("Takes tea.", user_id="ana")
    admin.store("Owns a canoe.", user_id="bo")
    other = Team()

    page = Visitor(other).send("import_archive", file=io.BytesIO(downloaded(owner, user_id="ana")))

    assert "Memories 1" in text_of(page)
    assert texts(other.key("admin").memories()) == ["Takes tea."]
    assert b"Owns a canoe." in downloaded(owner, format="csv")
    assert len(admin.all("/audit", event="export.downloaded")) == 2


def test_a_dry_run_names_bad_lines_and_stores_nothing_until_the_import(owner, admin):
    trial = owner.send("import_memories", file=io.BytesIO(ROWS), columns="Note = text", dry_run="true")

    assert "Would be created 1" in text_of(trial)
    assert [text_of(row).split()[:3] for row in trial.select("tbody tr")] == [["4", "2", "bad"]]
    assert admin.memories() == []
    assert "Created 1" in text_of(owner.send("import_memories", file=io.BytesIO(ROWS), columns="Note = text"))
    assert texts(admin.memories()) == ["Takes tea."]


def test_every_bad_row_can_be_paged_through(owner, admin):
    started = admin.post("/imports", b"text,user,date\n" + b"Tea.,ana,soon\n" * 120)

    assert "See every row" in text_of(owner.open("transfer_job", started["id"]))
    page = owner.open("import_problems", started["id"], limit=119)
    last = owner.client.get(owner.url("import_problems", started["id"]) + page.select_one("[rel=next]")["href"])
    assert '"Line">121<' in last.text


@pytest.mark.parametrize(
    ("name", "content", "fields", "said"),
    [
        ("import_memories", None, {}, "Choose a file"),
        ("import_memories", b"", {}, "empty"),
        ("import_memories", ROWS, {"columns": "Note"}, "such as Note = text"),
        ("import_memories", ROWS, {"columns": "Note = words"}, "must be metadata.NAME"),
        ("import_archive", ROWS, {}, "archive"),
    ],
)
def test_an_unusable_upload_is_refused_with_its_cause(owner, name, content, fields, said):
    sent = fields if content is None else fields | {"file": io.BytesIO(content)}

    response = owner.client.post(owner.url(name), sent, headers={"HX-Request": "true"})

    assert response["HX-Retarget"] == "find .problem"
    assert said in response.text
