"""Snapshots: taken, branched, compared and restored."""

import json
from uuid import uuid4

import pytest

from keepwell.lifecycle.transfer import snapshots
from keepwell.store.passages import index
from keepwell.workspaces.projects.models import Project
from tests.callers import Caller, in_parallel, texts
from tests.commands import keepwell
from tests.lifecycle.transfer.projects import ANA, CHAT, RUN, answers, by_lineage, load, run


def changes(caller, name, **query):
    found = caller.all(f"/snapshots/{name}/changes", **query)
    return sorted((one["change"], (one["after"] or one["before"])["text"]) for one in found)


@pytest.fixture
def embedded(monkeypatch):
    """Lists the texts that get a vector."""
    seen = []
    vectors_in = index.vectors_in
    monkeypatch.setattr(index, "vectors_in", lambda space, some: seen.extend(some) or vectors_in(space, some))
    return seen


def test_a_branch_gives_the_same_answers_without_embedding_and_goes_its_own_way(source, database, embedded):
    owner = source.team.key("owner")
    name = uuid4().hex
    run(owner, "/snapshots", {"name": name})

    branched = run(owner, f"/snapshots/{name}/branches", {"project": name})

    assert (branched["left_out"], embedded) == ({}, [])
    assert Project.objects.get(name=name).branched_from == source.team.project
    branch = Caller(owner.post("/keys", {"project_id": branched["project_id"], "role": "admin"})["secret"])
    assert by_lineage(answers(branch, source.half_way)) == by_lineage(source.answers)
    assert not any(run(branch, "/consolidations", ANA)["counts"].values())
    assert changes(owner, name, branch=name) == []

    branch.store("Lives in Cork.", key="city", **ANA)
    branch.put("/policy", {"rules": []})
    assert changes(owner, name, branch=name) == [("added", "Lives in Cork."), ("changed", "Lives in Ghent.")]
    assert owner.get(f"/snapshots/{name}/changes", branch=name)["rules"]["after"] == []
    assert changes(owner, name) == []
    source.admin.get(f"/snapshots/{name}/changes", branch=name, expect=403)
    assert owner.post(f"/snapshots/{name}/branches", {"project": name}, expect=409)["code"] == "project_exists"


def test_a_comparison_pages_through_what_was_added_removed_and_changed(admin):
    kept, edited, dropped, back = (admin.store(f"Note {word}.") for word in ("one", "two", "three", "four"))
    run(admin, "/snapshots", {"name": "First "})
    admin.patch(f"/memories/{edited['id']}", {"text": "Note 2."})
    admin.delete(f"/memories/{dropped['id']}")
    for metadata in ({"a": 1}, {}):
        admin.patch(f"/memories/{back['id']}", {"metadata": metadata})
    admin.store("Note five.")
    admin.patch("/settings", {"stale_after_days": 9})
    run(admin, "/snapshots", {"name": "second"})
    admin.delete(f"/memories/{kept['id']}")

    expected = [("added", "Note five."), ("changed", "Note 2."), ("removed", "Note three.")]
    assert changes(admin, "first", snapshot="second", limit=1) == expected
    assert changes(admin, "first", limit=2) == sorted([*expected, ("removed", "Note one.")])
    page = admin.get("/snapshots/first/changes")
    [one] = [one for one in page["results"] if one["change"] == "changed"]
    assert (one["before"]["text"], "text" in one["changed"]) == ("Note two.", True)
    assert (page["rules"], page["settings"]["after"]["stale_after_days"]) == (None, 9)
    admin.get("/snapshots/first/changes", cursor="nonsense", expect=400)
    assert admin.post("/snapshots", {"name": "FIRST"}, expect=409)["code"] == "snapshot_exists"
    admin.delete("/snapshots/first")
    assert [one["name"] for one in admin.all("/snapshots")] == ["second"]


def present(caller):
    reviews = caller.all("/reviews")
    return {
        "memories": [
            {**one, "version": 0, "updated_at": 0} for one in caller.memories(status="active,pending,superseded")
        ],
        "conversations": [caller.get(f"/conversations/{one['id']}", **ANA) for one in caller.all("/conversations")],
        "documents": [(one["id"], one["version"]) for one in caller.all("/documents")],
        "found": texts(caller.search("ferry", include=["documents", "messages"], rerank=False, **ANA)),
        "work": [
            (one["goal"], one["status"]) for one in caller.all("/runs", status="all") + caller.all("/record/tasks")
        ],
        "handoffs": caller.all("/record/handoffs"),
        "reviews": sorted((one["action"], one["memory"]["id"]) for one in reviews),
        "setup": (caller.get("/policy")["rules"], caller.get("/settings")),
    }


def test_a_restore_takes_everything_back_by_new_entries_and_can_be_undone(source, admin, embedded):
    load(admin, source.archive)
    run(admin, "/snapshots", {"name": "good"})
    good = present(admin)
    admin.store("Lives in Cork.", key="city", **ANA)
    admin.delete("/memories", user_id="bo")
    for review in admin.all("/reviews"):
        admin.post(f"/reviews/{review['id']}/approve")
    admin.say(*CHAT, "Cancel the ferry.", conversation_id="c", infer=False, **ANA)
    admin.say("Is the ferry late?", conversation_id="d", infer=False, **ANA)
    for name in ("ferry", "bus"):
        run(admin, f"/documents/{name}", {"text": f"No {name} today.", **ANA}, "PUT")
    admin.patch("/record/tasks/t", {"status": "blocked", "blocked_by": ["Rain."]})
    admin.post("/runs", {**RUN, "run_id": "later", "goal": "Rebook."})
    admin.post("/record/handoffs", {"summary": "Stuck."})
    admin.put("/policy", {"rules": []})
    admin.patch("/settings", {"stale_after_days": 9000})
    bad = present(admin)
    entries = admin.get("/ledger/verify")["project"]["entries"]
    embedded.clear()

    result = run(admin, "/snapshots/good/restore")

    assert present(admin) == good
    assert (changes(admin, "good"), embedded) == ([], [])
    checked = admin.get("/ledger/verify")
    assert checked["intact"]
    assert checked["project"]["entries"] == entries + result["memories_changed"] > entries
    assert result["removed"] == {"conversations": 1, "messages": 2, "documents": 2, "work": 1, "handoffs": 1}
    assert not any(run(admin, "/consolidations", ANA)["counts"].values())

    run(admin, f"/snapshots/{result['undo_with']}/restore")
    assert present(admin) == bad
    run(admin, "/snapshots/good/restore")
    for review in admin.all("/reviews"):
        admin.post(f"/reviews/{review['id']}/approve")


def test_a_snapshot_that_is_not_taken_yet_cannot_be_used(admin, paused):
    admin.post("/snapshots", {"name": "soon"})

    assert admin.get("/snapshots/soon")["status"] == "pending"
    assert admin.post("/snapshots/soon/restore", expect=409)["code"] == "snapshot_pending"


def test_the_commands_do_the_same(team, admin):
    def snapshots(*arguments):
        return keepwell("snapshots", *arguments, "--workspace", "acme", "--project", team.project.name)

    admin.store("Was there before.")
    snapshots("take", "a")
    admin.store("Came later.")

    assert json.loads(snapshots("compare", "a"))["after"]["text"] == "Came later."
    assert "memories 1" in snapshots("branch", "a", uuid4().hex)
    assert "Changed 1 memories" in snapshots("restore", "a")
    snapshots("delete", "a")
    assert snapshots("list").startswith("before-restore-")
    assert texts(admin.memories()) == ["Was there before."]


def test_a_restore_rewinds_what_is_written_to_meanwhile_and_keeps_those_writes(admin, monkeypatch):
    def say(text, conversation_id):
        admin.say(text, conversation_id=conversation_id, infer=False, **ANA)

    def said(conversation_id):
        return [one["message"]["content"] for one in admin.all(f"/conversations/{conversation_id}", **ANA)]

    def upload(text):
        run(admin, "/documents/ferry", {"text": text, **ANA}, "PUT")

    def write_meanwhile(_):
        say("Meanwhile.", "old")
        say("Meanwhile.", "new")
        upload("Meanwhile.")
        admin.patch("/runs/state", {**RUN, "add_completed": ["Meanwhile."]})
        admin.store("Lives in Cork.", key="city", **ANA)
        admin.patch(f"/memories/{note['id']}", {"text": "Edited meanwhile."})

    say("Good.", "old")
    upload("Good.")
    admin.post("/runs", {**RUN, "goal": "Plan.", "next_step": "Good."})
    admin.store("Lives in Oslo.", key="city", **ANA)
    note = admin.store("Good note.", **ANA)
    run(admin, "/snapshots", {"name": "good"})
    say("Bad.", "old")
    say("Bad.", "new")
    upload("Bad.")
    admin.patch("/runs/state", {**RUN, "next_step": "Bad.", "add_completed": ["Bad."]})
    admin.store("Lives in Bad Ems.", key="city", **ANA)
    take = snapshots.take
    monkeypatch.setattr(snapshots, "take", lambda *given: (take(*given), in_parallel(write_meanwhile, [None]))[0])

    result = run(admin, "/snapshots/good/restore")

    assert (said("old"), said("new")) == (["Good.", "Meanwhile."], ["Meanwhile."])
    assert sorted(one["version"] for one in admin.all("/document-versions/ferry", **ANA)) == [1, 3]
    assert texts(admin.search("good bad meanwhile", include=["documents"], rerank=False, **ANA)) == ["Meanwhile."]
    state = admin.get("/runs/state", **RUN)
    assert (state["next_step"], state["completed"]) == ("Good.", ["Meanwhile."])
    assert texts(admin.memories()) == ["Good note.", "Lives in Cork."]
    assert texts(admin.memories(status="superseded")) == ["Lives in Oslo."]
    assert result["removed"] == {"messages": 2, "documents": 1}
    assert result["meanwhile"] == {
        "kept": {"memories": 1, "messages": 2, "documents": 1, "work": 1},
        "overwritten": {"memories": 1},
    }
    turns = [{"role": "user", "content": text} for text in ("Good.", "Meanwhile.", "Later.")]
    admin.say(*turns, conversation_id="old", infer=False, **ANA)
    assert said("old") == ["Good.", "Meanwhile.", "Later."]
