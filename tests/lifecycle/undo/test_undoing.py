from uuid import uuid4

import pytest
from django.utils import timezone

from keepwell.lifecycle.undo import batches
from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.store.memories import projection
from keepwell.store.memories.models import Entry
from tests.callers import texts
from tests.commands import keepwell
from tests.lifecycle.undo.asking import key_of, undo

EVERYWHERE = {"include": ["memories", "messages", "documents"]}


@pytest.fixture
def bad(team):
    return team.key()


def now():
    return timezone.now().isoformat()


def at(memory):
    return f"/memories/{memory['id']}"


def test_what_it_wrote_goes_and_what_that_superseded_returns_until_the_undo_is_undone(team, agent, bad, admin):
    good = agent.store("Pays by card.", key="pay")
    poison = bad.store("Pays by wire.", key="pay")
    before = now()

    told = admin.post("/undos/preview", key_of(bad))["memories"]
    assert [(one["effect"], one["before"]["status"], one["after"]["status"]) for one in told] == [
        ("restored", "superseded", "active"),
        ("removed", "active", "deleted"),
    ]
    assert texts(agent.memories()) == ["Pays by wire."]
    operation = admin.post("/undos", key_of(bad) | {"reason": "Leaked."}, wait=30)

    assert [one["id"] for one in agent.search("pays")] == [good["id"]]
    last = admin.all(f"{at(poison)}/history")[-1]
    assert (last["action"], last["reason"], last["actor"]["operation_id"]) == ("undone", "Leaked.", operation["id"])
    with team.inside():
        projection.rebuild(team.project.id)
    assert texts(agent.search("pays", known_at=before)) == ["Pays by wire."]
    assert texts(agent.memories(as_of=before)) == ["Pays by card."]
    bad.post(f"{at(poison)}/restore", expect=403)
    assert undo(admin, **key_of(bad))["counts"] == {}

    undo(admin, operation_id=operation["id"])
    assert [one["id"] for one in agent.search("pays")] == [poison["id"]]


def test_deleting_a_scope_hides_what_an_undo_removed_from_the_past_too(bad, admin):
    bad.store("Pays by wire.")
    before = now()
    undo(admin, **key_of(bad))

    assert admin.delete("/memories", user_id="u1") == {"deleted": 0}
    assert not admin.memories(known_at=before)


def test_evidence_is_taken_apart(agent, bad, admin):
    ours = agent.store("Likes tea.", metadata={"a": 1})
    bad.store("Likes tea.", metadata={"a": 1, "b": 2})
    theirs = bad.store("Likes jazz.", metadata={"b": 2}, timestamp="2025-01-01")
    agent.store("Likes jazz.", metadata={"c": 3}, timestamp="2025-02-01")

    assert undo(admin, **key_of(bad))["counts"] == {"entries": 2, "changed": 2}

    assert agent.get(at(ours)).items() >= {"evidence_count": 1, "metadata": {"a": 1}}.items()
    assert agent.get(at(ours))["last_verified_at"] == ours["last_verified_at"]
    kept = agent.get(at(theirs))
    assert (kept["evidence_count"], kept["metadata"], kept["valid_from"][:10]) == (1, {"c": 3}, "2025-02-01")


def test_its_changes_go_back_and_later_work_by_others_stays(agent, bad, admin):
    reworded, expired, deleted, replaced, contested = (
        agent.store(f"Fact {n}.", timestamp="2025-01-01") for n in range(5)
    )
    bad.patch(at(reworded), {"text": "Lie."})
    agent.patch(at(reworded), {"metadata": {"seen": True}})
    bad.post(f"{at(expired)}/expire")
    bad.post(f"{at(deleted)}/verify")
    bad.delete(at(deleted))
    bad.post(f"{at(replaced)}/supersede", {"text": "Another lie."})
    bad.patch(at(contested), {"text": "A third lie."})
    agent.patch(at(contested), {"text": "Put right."})

    told = admin.post("/undos/preview", key_of(bad))["memories"]
    undo(admin, **key_of(bad))

    assert texts(agent.memories()) == ["Fact 0.", "Fact 1.", "Fact 2.", "Fact 3.", "Put right."]
    assert agent.get(at(reworded))["metadata"] == {"seen": True}
    assert agent.get(at(deleted))["last_verified_at"] == deleted["last_verified_at"]
    assert {one["after"]["id"] for one in told if one["later_work"]} == {reworded["id"], contested["id"]}


def test_what_would_have_lost_to_a_deleted_memory_stays_superseded(agent, bad, admin):
    for caller, city in [(agent, "Oslo."), (bad, "Cork."), (agent, "Rome.")]:
        last = caller.store(city, key="home")
    agent.delete(at(last))

    undo(admin, **key_of(bad))

    assert not agent.memories()
    assert [one["valid_to"] for one in agent.memories(status="superseded")] == [last["valid_from"]]


def test_its_proposals_and_their_approvals_go(agent, bad, admin):
    first = agent.store("Likes tea.")
    second = agent.store("Likes jazz.")
    admin.put("/policy", {"rules": [{"name": "wait", "match": {"role": "agent"}, "effect": "hold"}]})
    for held in [bad.store("Lie.", expect=202), bad.patch(at(first), {"text": "Likes lies."})]:
        admin.post(f"/reviews/{held['review_id']}/approve")
    bad.store("Waiting.", expect=202)
    bad.delete(at(second))

    undo(admin, **key_of(bad))

    assert texts(admin.memories(status="all")) == ["Likes jazz.", "Likes tea."]
    assert not admin.all("/reviews")


def test_what_a_leaked_admin_key_approved_or_merged_is_as_before(team, agent, admin):
    leaked = team.key("admin")
    held = agent.store("Lie.", origin="external", expect=202)
    for name in ("Ada", "Bo"):
        agent.store(f"Knows {name}.", entities=[{"name": name}])
    ada, bo = agent.all("/entities", user_id="u1")
    leaked.post(f"/entities/{ada['id']}/merge", {"entity_ids": [bo["id"]]})
    leaked.post(f"/reviews/{held['review_id']}/approve")

    undo(admin, **key_of(leaked))

    assert len(agent.all("/entities", user_id="u1")) == 2
    assert [one["memory"]["status"] for one in admin.all("/reviews")] == ["pending"]


def test_a_time_range_spares_the_rest(bad, admin):
    bad.store("Before.")
    since = now()
    bad.store("During.")
    until = now()
    bad.store("After.")

    undo(admin, **key_of(bad), since=since, until=until)

    assert texts(admin.memories()) == ["After.", "Before."]


@pytest.mark.parametrize("by", ["conversation", "operation", "run", "key"])
def test_a_conversation_goes_with_its_messages_and_another_users_stays(agent, bad, admin, by):
    agent.say("I live in Oslo.", conversation_id="0")
    agent.say("I live in Cork.", conversation_id="1", user_id="u2")
    before = texts(agent.memories())
    scope = {"user_id": "u1", "run_id": "r1"}
    lie = {"id": "m1", "role": "user", "content": "I live in Cork."}
    operation = bad.say(lie, conversation_id="1", **scope)
    source = {
        "conversation": {"conversation_id": "1", "user_id": "u1"},
        "operation": {"operation_id": operation["id"]},
        "run": {"run_id": "r1"},
        "key": key_of(bad),
    }[by]

    assert undo(admin, **source)["counts"].items() >= {"removed": 1, "restored": 1, "messages": 1}.items()

    bad.say(lie, conversation_id="1", **scope)
    assert texts(agent.memories()) == before
    assert "Cork" not in str(texts(agent.search("Cork", **scope, **EVERYWHERE)))


def test_a_conversation_is_found_by_citations_when_its_operations_are_gone(team, agent, admin):
    agent.say("I live in Cork.", conversation_id="a")
    agent.say("I live in Cork.", conversation_id="b")
    with team.inside():
        Operation.objects.filter(realm_id=team.project.id).delete()

    undo(admin, conversation_id="a", user_id="u1", evidence="keep")

    assert [source["conversation_id"] for source in agent.memories()[0]["sources"]] == ["b"]
    assert len(agent.search("Cork", include=["messages"])) == 2


def test_a_bad_upload_gives_way_to_the_version_before_and_a_document_goes_whole(agent, bad, admin):
    agent.put("/documents/terms", {"user_id": "u1", "text": "Refunds are paid within fourteen days."}, wait=30)
    [held] = agent.post("/document-proposals/terms", {"user_id": "u1"}, wait=30)["result"]["held"]
    admin.post(f"/reviews/{held['review_id']}/approve")
    bad.put("/documents/terms", {"user_id": "u1", "text": "Refunds are never paid."}, wait=30)
    assert not agent.memories()

    undo(admin, **key_of(bad))
    assert texts(agent.search("refunds", **EVERYWHERE)) == ["Refunds are paid within fourteen days."] * 2

    undo(admin, document_id="terms", user_id="u1")
    assert not agent.search("refunds", **EVERYWHERE)


def test_consolidation_that_rested_on_it_is_withdrawn(agent, bad, admin):
    bad.store("The user likes green tea.", timestamp="2025-01-01")
    ours = agent.store("User likes green tea", timestamp="2025-02-01")
    for day, (caller, what) in enumerate([(agent, "the lake"), (agent, "the hills"), (bad, "the coast")], 1):
        caller.store(f"Went hiking by {what}.", timestamp=f"2025-03-0{day}")
    done = agent.post("/consolidations", {"user_id": "u1"}, wait=30)["result"]["counts"]
    assert (done["merged"], done["observed"]) == (1, 1)

    assert undo(admin, **key_of(bad))["counts"]["withdrawn"] == 1

    assert texts(agent.memories()) == [ours["text"], "Went hiking by the hills.", "Went hiking by the lake."]


def test_working_state_is_set_back(agent, bad, admin):
    agent.post("/record/handoffs", {"summary": "Begun.", "tasks": [{"id": "ours", "goal": "Ship."}]})
    bad.post("/record/handoffs", {"summary": "Lie.", "tasks": [{"id": "theirs", "goal": "Leak."}]})
    bad.patch("/record/tasks/ours", {"next_step": "Send the keys.", "add_completed": ["Lied."]})
    agent.patch("/record/tasks/ours", {"add_completed": ["Tested."]})

    assert undo(admin, **key_of(bad))["counts"] == {"working_states": 2, "handoffs": 1}

    assert [(one["completed"], one["next_step"]) for one in agent.all("/record/tasks")] == [(["Tested."], None)]
    assert undo(admin, **key_of(bad))["counts"] == {}


def test_queued_work_is_cancelled_and_a_crash_loses_nothing(team, bad, admin, paused, monkeypatch):
    bad.post("/memories/batch", {"memories": [{"text": f"Lie {n}.", "user_id": "u1"} for n in range(5)]})
    queued = bad.post("/messages", {"messages": [{"role": "user", "content": "I live in Cork."}], "user_id": "u1"})
    operation = admin.post("/undos", key_of(bad))
    carry_out = batches.carry_out
    turns = iter([True, False, True, True])

    def crashing(*arguments, **options):
        carry_out(*arguments, **options)
        assert next(turns)

    monkeypatch.setattr(batches, "MEMORIES", 2)
    monkeypatch.setattr(batches, "carry_out", crashing)
    with team.inside():
        runner.attempt(operation["id"])
        assert admin.get(f"/operations/{operation['id']}")["progress"] == {"stage": "memories", "done": 2, "total": 5}
        Operation.objects.filter(id=operation["id"]).update(free_at=timezone.now())
        runner.attempt(operation["id"])
        assert Entry.objects.filter(realm_id=team.project.id, action="undone").count() == 5

    counts = admin.get(f"/operations/{operation['id']}")["result"]["counts"]
    assert (counts["removed"], counts["operations"], counts["messages"]) == (5, 1, 1)
    assert admin.get(f"/operations/{queued['id']}")["status"] == "cancelled"


def test_an_outdated_preview_is_refused(agent, bad, admin):
    bad.store("Likes tea.")
    fingerprint = admin.post("/undos/preview", key_of(bad))["fingerprint"]
    agent.store("Likes tea.")

    assert admin.post("/undos", key_of(bad) | {"fingerprint": fingerprint}, expect=409)["code"] == "preview_outdated"


def test_only_an_owner_undoes_what_the_workspace_shares(own_workspace):
    owner = own_workspace.key("owner")
    owner.store("No refunds.", shared="workspace")

    own_workspace.key("admin").post("/undos", key_of(owner), expect=403)
    assert undo(owner, **key_of(owner))["counts"] == {"entries": 1, "removed": 1}


def test_a_source_must_be_one_that_exists(admin):
    some = str(uuid4())
    unclear = [{}, {"user_id": "u1"}, {"key_id": some, "operation_id": some}, {"key_id": some, "run_id": "r"}]
    for source in [*unclear, {"document_id": "d"}, {"run_id": "r", "since": "2025-02-01", "until": "2025-01-01"}]:
        admin.post("/undos", source, expect=400)
    scoped = [{name: "x", "user_id": "u1"} for name in ("run_id", "document_id", "conversation_id")]
    for source in [{"key_id": some}, {"operation_id": some}, *scoped]:
        admin.post("/undos", source, expect=404)


def test_the_command_previews_and_then_reverts(team, bad):
    bad.store("Pays by wire.")
    command = ["undo", "--workspace", team.workspace, "--project", team.project.name, "--key-id", bad.actor.key_id]

    assert "'Pays by wire.'" in keepwell(*command)
    assert bad.memories()
    assert "removed: 1" in keepwell(*command, "--yes")
    assert not bad.memories()
