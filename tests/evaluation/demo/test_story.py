"""`keepwell demo`, and what its story leaves in a project."""

from keepwell.workspaces.projects.keys import NewKey, create_key
from keepwell.workspaces.projects.lookup import find_project
from keepwell_platform.embedded import server_address
from tests.callers import Caller, texts
from tests.commands import keepwell


def test_with_no_worker_the_demo_gives_every_page_something_and_never_doubles_it(own_workspace, paused, settings):
    workspace = own_workspace.workspace
    settings.PUBLIC_URL = "http://127.0.0.1:8000"

    with server_address.serving_at("http://127.0.0.1:8123"):  # and no web server listens, as during its restart
        printed = keepwell("demo", "--workspace", workspace)
    refusal = keepwell("demo", "--workspace", workspace, expect=1)

    assert f"http://127.0.0.1:8123/app/{workspace}/demo/" in printed
    assert "keepwell accounts link" in printed
    assert "exists already" in refusal
    owner = Caller(create_key(find_project(workspace, "demo"), NewKey(role="owner"))[1])
    active = owner.memories()
    assert {memory["user_id"] for memory in active} == {"jonas", "maya", "tomas", "priya", None}
    assert {memory["kind"] for memory in active} == {"semantic", "episodic", "procedural"}
    assert max(memory["version"] for memory in active) == 3
    assert any("Bristol" in text for text in texts(owner.memories(status="superseded")))
    assert len(owner.memories(conflicted="true")) == 2
    assert [one["status"] for one in owner.all("/operations") if one["status"] != "succeeded"] == ["cancelled"]
    assert [one["version"] for one in owner.all("/documents")] == [2]
    counts = {"reviews": 4, "policy/versions": 2, "recalls": 4, "feedback": 1, "snapshots": 1, "webhooks": 0}
    counts |= {"record/rules": 2, "record/decisions": 1, "record/tasks": 2, "record/handoffs": 1}
    assert {path: len(owner.all(f"/{path}")) for path in counts} == counts
    assert len(owner.all("/relations")) > 10


def test_a_missing_workspace_is_named(database):
    assert "no workspace named 'nowhere'" in keepwell("demo", "--workspace", "nowhere", expect=1)
