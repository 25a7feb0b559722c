from uuid import uuid4

from tests.callers import texts
from tests.commands import keepwell


def deleted(caller, text, **fields):
    memory = caller.store(text, expect=(201, 202), **fields)
    caller.delete(f"/memories/{memory['id']}")
    return f"/memories/{memory['id']}"


def test_a_restored_memory_keeps_its_id_and_history_and_is_found_again(agent):
    path = deleted(agent, "Knows Ada.", entities=[{"name": "Ada"}])

    memory = agent.post(f"{path}/restore", {"reason": "A slip."}, expect=200)

    assert (memory["outcome"], memory["status"]) == ("restored", "active")
    assert [one["id"] for one in agent.search("Ada")] == [memory["id"]]
    assert [one["name"] for one in agent.all("/entities", user_id="u1")] == ["Ada"]
    assert [one["action"] for one in agent.all(f"{path}/history")] == ["created", "deleted", "restored"]
    assert agent.post(f"{path}/restore", expect=409)["code"] == "not_deleted"


def test_it_takes_its_place_by_event_time(agent):
    path = deleted(agent, "Cork.", key="home", timestamp="2025-02-01")
    agent.store("Oslo.", key="home", timestamp="2025-01-01")
    agent.store("Rome.", key="home", timestamp="2025-03-01")

    assert agent.post(f"{path}/restore")["status"] == "superseded"
    assert texts(agent.memories(as_of="2025-02-15")) == ["Cork."]
    assert texts(agent.memories()) == ["Rome."]


def test_twins_become_one_whichever_is_restored(agent):
    older = deleted(agent, "Likes tea.")
    newer = deleted(agent, "Likes tea.")
    agent.store("Likes tea.")

    assert agent.post(f"{older}/restore")["evidence_count"] == 2
    assert agent.post(f"{newer}/restore")["outcome"] == "repeated"
    assert [(f"/memories/{one['id']}", one["evidence_count"]) for one in agent.memories()] == [(older, 3)]


def test_a_proposal_is_not_laundered(agent, admin):
    path = deleted(agent, "Wire the money.", origin="external")

    again = agent.post(f"{path}/restore", expect=202)
    assert again["status"] == "pending"
    admin.post(f"/reviews/{again['review_id']}/reject")

    assert admin.post(f"{path}/restore", expect=409)["code"] == "not_restorable"
    assert not agent.memories()


def test_policy_refuses_or_holds_it(agent, admin):
    ruling = deleted(admin, "No refunds.", origin="admin")
    note = deleted(agent, "Likes tea.")
    admin.put("/policy", {"rules": [{"name": "wait", "match": {"role": "agent"}, "effect": "hold"}]})

    agent.post(f"{ruling}/restore", expect=403)
    held = agent.post(f"{note}/restore", expect=202)
    assert not agent.memories()
    admin.post(f"/reviews/{held['review_id']}/approve")
    assert texts(agent.memories()) == ["Likes tea."]


def test_it_is_refused_after_the_period(agent, admin):
    path = deleted(agent, "Likes tea.")
    admin.patch("/settings", {"restore_days": 0})

    assert agent.post(f"{path}/restore", expect=409)["code"] == "restore_period_over"


def test_a_batch_is_all_or_none_and_the_command_restores_too(team, agent):
    memory_id = deleted(agent, "Likes tea.").removeprefix("/memories/")

    assert "ids.1" in agent.post("/memories/batch/restore", {"ids": [memory_id, str(uuid4())]}, expect=404)["detail"]
    assert not agent.memories()
    assert "restored" in keepwell("undelete", memory_id, "--workspace", team.workspace, "--project", team.project.name)
    assert texts(agent.memories()) == ["Likes tea."]
