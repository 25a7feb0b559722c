"""No imported row loses its user."""

import json

import pytest

from tests.callers import texts
from tests.lifecycle.importing.test_imports import run
from tests.lifecycle.importing.test_reading import read

ROW = {"text": "Rows.", "agent": "bot"}


@pytest.mark.parametrize(
    "data",
    [
        b"text,agent\nRows.,bot\n",
        b"text,session_id\nRows.,s1\n",
        b"text,user,agent\nRows.,,bot\n",
        json.dumps([ROW | {"user_id": None}]).encode(),
        json.dumps(ROW | {"user_id": " "}).encode(),
        json.dumps({"results": [{"id": "m1", "memory": "Rows.", "agent_id": "bot"}]}).encode(),
    ],
)
def test_a_given_user_owns_every_row_that_names_none(team, admin, data):
    run(admin, data, user_id="ana")

    assert [memory["user_id"] for memory in admin.memories()] == ["ana"]
    assert team.key(user_id="ben").search("Rows.", agent_id="bot", run_id="s1") == []
    assert admin.post("/erasures", {"user_id": "ana"}, wait=30)["status"] == "succeeded"
    assert admin.memories() == []


def test_each_given_id_fills_only_its_own_gap():
    [(_, row)] = read("text,user\nRows.,bo\n", user_id="ana", agent_id="bot")

    assert row == {"text": "Rows.", "user_id": "bo", "agent_id": "bot"}


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("text,user,agent\nRows.,,bot\n", {}),
        ("text,user,run\nRows.,NULL,s1\n", {}),
        ("text,user\nRows.,\n", {"agent_id": "bot"}),
        ("text,user,agent\nRows.,,bot\n", {"shared": "project"}),
        ("text,shared\nRows.,project\n", {"user_id": "ana"}),
        (json.dumps(ROW | {"user": None}), {}),
        (json.dumps(ROW), {"columns": {"Customer": "user_id"}}),
    ],
)
def test_a_row_that_would_lose_its_owner_is_bad(data, options):
    [(_, cause)] = read(data, **options)

    assert "user_id" in cause
    assert isinstance(cause, str)


@pytest.mark.parametrize(
    "data",
    [
        "text,agent\nRows.,bot\n",
        "text,user,shared\nRows.,,project\n",
        json.dumps({"id": "m1", "memory": "Rows.", "user_id": None, "agent_id": "bot"}),
    ],
)
def test_a_row_that_is_meant_for_no_user_is_imported(admin, data):
    assert run(admin, data.encode())["created"] == 1


def test_a_keys_own_user_fills_a_blank_cell(team, admin):
    run(team.key("admin", user_id="ana"), b"text,user,agent\nRows.,,bot\n")

    assert texts(admin.memories(user_id="ana")) == ["Rows."]


def test_the_user_beside_a_list_is_not_dropped(admin):
    before = {"user_id": "ana", "memories": [ROW]}
    after = {"memories": [ROW], "user_id": "ana"}

    assert "user_id" in admin.post("/imports", after, wait=30)["error"]["detail"]
    assert admin.memories() == []
    assert run(admin, before)["created"] == 1
    assert run(admin, after, user_id="ana")["repeated"] == 1
    assert [memory["user_id"] for memory in admin.memories()] == ["ana"]
