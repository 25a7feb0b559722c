"""Erasing a user removes what they wrote in the project record, and keeps the others' work."""

import json
from importlib import import_module

import pytest
from django.db import connection

from keepwell.store.policy.models import Review
from keepwell.writing.work.models import Revision
from tests.callers import Caller, texts
from tests.interfaces.mcp.hosts import Host
from tests.lifecycle.erasure.planting import done, erase, new_marker, once
from tests.lifecycle.erasure.searching import traces
from tests.lifecycle.transfer.projects import export, load, rewritten, unpacked

OURS = "/record/tasks/ours"
RULE = "Never export drafts."


def contribute(team, marker, way):
    """The user writes the marker in every part of the record, and others build on that. Returns the user's id."""
    user_id = f"user-{marker}"
    admin = team.key("admin")
    bo = team.key(user_id="bo", teammate=True)
    first = {"id": "ours", "goal": "Export.", "next_step": "Plan it.", "completed": ["Began."], "data": {"rows": 1}}
    bo.post("/record/tasks", first)
    change = {"status": "blocked", "percent": 40, "blocked_by": [marker], "next_step": marker, "reason": marker}
    change |= {"goal": f"Export {marker}.", "add_completed": [marker], "data": {"rows": 1, marker: {"a": [marker]}}}
    handoff = {
        "summary": marker,
        "tasks": [{"id": "theirs", "goal": f"Call {marker}."}, {"id": "ours", **change}],
        "decisions": [{"text": f"Pay {marker}.", "reason": marker}, {"text": f"Fire {marker}.", "reason": marker}],
        "rules": [{"text": f"Ask {marker} before exporting drafts."}],
    }
    if way == "key":
        handed = team.key(user_id=user_id, teammate=True).post("/record/handoffs", handoff)
    else:
        handed = Host(team.key(teammate=True), user_id=user_id).call("hand_off", **handoff)
    _, rejected, signed = handed["proposals"]
    admin.post(f"/reviews/{rejected['review_id']}/reject")
    admin.post(f"/reviews/{signed['review_id']}/approve", {"text": RULE})
    bo.patch("/record/tasks/theirs", {"status": "active"}, **once())
    data = {"rows": 2, marker: {"a": [marker]}}
    bo.post(
        "/record/handoffs",
        {"summary": "Tested.", "tasks": [{"id": "ours", "add_completed": ["Tested."], "data": data}]},
    )
    bo.post("/record/decisions", {"text": "Exports are CSV.", "reason": "Accountants."})
    return user_id


def assert_only_the_others_work_is_left(caller):
    brief = caller.get("/record/brief")
    [task] = brief["tasks"]
    expected = {"id": "ours", "goal": "Export.", "next_step": "Plan it.", "completed": ["Began.", "Tested."]}
    expected |= {"data": {"rows": 2}, "status": "blocked", "blocked_by": ["[erased]"], "percent": 40}
    assert task.items() >= expected.items()
    assert [one["reason"] for one in caller.all(f"{OURS}/history")] == [None] * 3
    assert (texts(brief["rules"]), texts(brief["awaiting_sign_off"])) == ([RULE], ["Exports are CSV."])
    assert brief["rules"][0]["signed_off_by"]["role"] == "admin"
    assert [one["summary"] for one in caller.all("/record/handoffs")] == ["Tested."]
    assert caller.get("/ledger/verify")["intact"]


def without_authors(archive):
    """As release 0.1.0 wrote it."""
    for name in ("work.jsonl", "reviews.jsonl"):
        for author in {json.loads(line)["author"] for line in unpacked(archive)[name].splitlines()}:
            archive = rewritten(archive, f',"author":{json.dumps(author)}', "", names=[name])
    return archive


@pytest.mark.parametrize("way", ["key", "mcp"])
def test_it_goes_from_the_project_its_snapshots_and_its_branches(own_workspace, way):
    team = own_workspace
    marker = new_marker()
    user_id = contribute(team, marker, way)
    owner = team.key("owner")
    done(owner, "POST", "/snapshots", {"name": "before"})
    done(owner, "POST", "/snapshots/before/branches", {"project": "trial"})

    erase(owner, user_id=user_id)

    assert traces(team.project.workspace_id, marker) == set()
    assert_only_the_others_work_is_left(owner)
    done(owner, "POST", "/snapshots/before/restore")
    assert_only_the_others_work_is_left(owner)
    done(owner, "POST", "/snapshots/before/branches", {"project": "later"})
    for name in ("trial", "later"):
        [branch] = owner.all("/projects", name=name)
        assert_only_the_others_work_is_left(
            Caller(owner.post("/keys", {"role": "admin", "project_id": branch["id"]})["secret"])
        )
    assert owner.patch(OURS, {"percent": 50})["version"] == 4


@pytest.mark.parametrize("age", [lambda archive: archive, without_authors], ids=["current", "0.1.0"])
def test_it_is_still_theirs_after_an_export_and_an_import(team, own_workspace, age):
    marker = new_marker()
    user_id = contribute(team, marker, "mcp")
    admin = own_workspace.key("admin")
    load(admin, age(export(team.key("admin"))))
    assert len(admin.all("/record/tasks")) == 2

    erase(admin, user_id=user_id)

    assert_only_the_others_work_is_left(admin)
    assert not any(marker.encode() in content for content in unpacked(export(admin)).values())


@pytest.mark.parametrize("age", [lambda archive: archive, without_authors], ids=["current", "0.1.0"])
def test_an_older_archive_does_not_bring_it_back(own_workspace, age):
    team = own_workspace
    marker = new_marker()
    user_id = contribute(team, marker, "key")
    admin = team.key("admin")
    team.key(user_id=user_id, teammate=True).post("/record/tasks", {"goal": f"Alone, {marker}."})
    archive = age(export(admin))
    erase(admin, user_id=user_id)
    admin.delete(OURS)

    load(admin, archive)

    assert traces(team.project.workspace_id, marker) == set()
    assert_only_the_others_work_is_left(admin)


@pytest.mark.parametrize("way", ["key", "mcp"])
def test_the_upgrade_finds_the_authors_of_what_was_stored_without(own_workspace, way):
    team = own_workspace
    marker = new_marker()
    contribute(team, marker, way)
    backend = team.key(teammate=True)
    backend.post("/record/tasks", {"id": "plain", "goal": "By the backend."})
    for user_id in ("cy", "di"):  # the second changes nothing
        Host(backend, user_id=user_id).call("hand_off", summary="On.", tasks=[{"id": "plain", "percent": 5}])
    [tracing] = import_module("keepwell.writing.work.migrations.0003_trace_authors").Migration.operations

    with team.inside(), connection.cursor() as cursor:
        authors = [dict(table.objects.values_list("pk", "author")) for table in (Revision, Review)]
        for table in (Revision, Review):
            table.objects.update(author="")
        for statements in tracing.sql:
            cursor.execute(statements)

        assert [dict(table.objects.values_list("pk", "author")) for table in (Revision, Review)] == authors
    assert set(authors[0].values()) == {"", "bo", "cy", f"user-{marker}"}


def test_erasing_an_agent_or_a_run_leaves_the_teams_tasks(team, admin):
    team.key(user_id="ana", agent_id="coder", run_id="r1", teammate=True).post("/record/tasks", {"goal": "Export."})

    for ids in ({"agent_id": "coder"}, {"run_id": "r1"}, {"user_id": "bo"}):
        erase(admin, **ids)
    assert len(admin.all("/record/tasks")) == 1

    erase(admin, user_id="ana")
    assert admin.all("/record/tasks") == []
