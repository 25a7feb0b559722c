"""An import says how it read the file, and what it quotes goes with its owner."""

import io
import json

import pytest

from keepwell.lifecycle.importing import storing
from keepwell.lifecycle.importing.models import Import
from tests.callers import texts
from tests.interfaces.dashboard.visitors import Visitor, text_of
from tests.lifecycle.importing.test_imports import SECRET, attempt, crash_at, run

SAID = ["The budget is €300 a month.", "Says it’s fine.", "Lives in Köln.", "Flies to São Paulo."]
TABLE = f"text,user\nRows.,bo\nLives in Köln with {SECRET}.,ana\nSails.,bo\n".encode("cp1252")


@pytest.mark.parametrize("said", [SAID, *([one] for one in SAID)])
def test_windows_1252_is_read_as_it_was_typed(admin, said):
    result = run(admin, "\r\n".join(["text,user", *(f"{one},ana" for one in said)]).encode("cp1252"))

    assert texts(admin.memories()) == sorted(said)
    assert (result["encoding"], result["sample"]["line"], result["sample"]["text"]) == ("cp1252", 2, said[0])


def test_a_dry_run_shows_a_redacted_line(team):
    shown = text_of(Visitor(team, "owner").send("import_memories", file=io.BytesIO(TABLE), dry_run="true"))

    assert "Encoding cp1252 Line 3 as read Lives in Köln with [REDACTED" in shown


def test_an_accent_outside_the_text_is_shown_too(admin):
    result = run(admin, "text,user,city\nRows.,ana,Köln\n".encode("cp1252"))

    assert result["sample"]["text"] == '"city": "Köln"'


@pytest.mark.parametrize("dry_run", ["true", "false"])
def test_the_line_is_erased_with_its_user_and_no_other(admin, dry_run):
    operation = admin.post("/imports", TABLE, wait=30, dry_run=dry_run)

    def shown_after_erasing(user_id):
        admin.post("/erasures", {"user_id": user_id}, wait=30)
        return admin.get(f"/operations/{operation['id']}")["result"]["sample"]

    assert "Köln" in shown_after_erasing("bo")["text"]
    assert shown_after_erasing("ana") == {"removed": True}


def test_the_line_is_not_shown_once_its_memory_is_deleted(admin):
    operation = admin.post("/imports", TABLE, wait=30)

    admin.delete(f"/memories/{operation['result']['sample']['id']}")

    assert "Lives in" not in json.dumps(admin.get(f"/operations/{operation['id']}"))


def test_the_line_is_erased_from_an_import_under_way(team, admin, paused, monkeypatch):
    monkeypatch.setattr(storing, "BATCH", 2)
    crash_at(monkeypatch, storing, "_record", 2)
    operation = admin.post("/imports", TABLE)
    attempt(team, admin, operation)
    with team.inside():
        assert Import.objects.get(pk=operation["id"]).sample["user_id"] == "ana"

    attempt(team, admin, admin.post("/erasures", {"user_id": "ana"}))

    assert attempt(team, admin, operation)["result"]["sample"] is None
