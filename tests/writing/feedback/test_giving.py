"""Recording feedback."""

import pytest

from tests.callers import in_parallel


def recall(caller, query, **scope):
    return caller.post("/search", {"query": query, "rerank": False, **(scope or {"user_id": "u1"})})


def test_feedback_on_a_recall_is_about_its_memories_and_counts_for_its_scope(agent, admin):
    agent.store("Takes tea without milk.")
    admin.store("The canteen serves tea until four.", shared="project")
    found = recall(agent, "tea")

    given = agent.post("/feedback", {"recall_id": found["recall_id"], "signal": "outcome", "reward": -0.5}, expect=201)

    assert given["memory_ids"] == [result["id"] for result in found["results"]]
    assert (len(given["memory_ids"]), given["user_id"], given["reward"]) == (2, "u1", -0.5)
    assert agent.all("/feedback", memory_id=given["memory_ids"][1]) == [given]


def test_saying_it_again_replaces_it_even_at_once(agent):
    memory_id = agent.store("Takes tea without milk.")["id"]
    in_parallel(lambda _: agent.post("/feedback", {"memory_id": memory_id, "signal": "helpful"}), range(4))

    agent.post("/feedback", {"memory_id": memory_id, "signal": "unhelpful"})

    assert [one["signal"] for one in agent.all("/feedback")] == ["unhelpful"]


def test_wrong_opens_one_review_and_the_memory_holds_until_an_admin_agrees(team, agent, admin):
    rule = admin.store("Refunds take nine days.", shared="project")
    wrong = {"memory_id": rule["id"], "signal": "wrong"}

    first = team.key(user_id="u1").post("/feedback", {**wrong, "reason": "It took two. password: hunter2hunter2"})
    second = agent.post("/feedback", wrong)

    [review] = admin.all("/reviews")
    assert first["review_id"] == second["review_id"] == review["id"]
    assert (first["user_id"], second["shared"]) == ("u1", "project")
    assert "hunter2" not in str([first, review])
    assert agent.get(f"/memories/{rule['id']}")["status"] == "active"
    admin.post(f"/reviews/{review['id']}/approve")
    agent.get(f"/memories/{rule['id']}", expect=404)


@pytest.mark.parametrize(
    ("fields", "blamed"),
    [
        ({"signal": "outcome"}, "reward"),
        ({"reward": 1.0}, "reward"),
        ({"signal": "outcome", "reward": 2.0}, "reward"),
        ({"signal": "wrong", "memory_id": None}, "memory_id"),
        ({"memory_id": None, "recall_id": None}, "memory_id"),
        ({"recall_id": None, "user_id": "u2"}, "memory_id"),
        ({"memory_id": None, "user_id": "u2"}, "recall_id"),
    ],
)
def test_feedback_that_does_not_fit_together_is_refused(agent, fields, blamed):
    about = {"memory_id": agent.store("Takes tea.")["id"], "recall_id": recall(agent, "tea")["recall_id"]}

    assert list(agent.post("/feedback", {"signal": "helpful", **about, **fields}, expect=400)["errors"]) == [blamed]
    assert agent.all("/feedback") == []


def test_an_agent_cannot_take_back_another_keys_feedback(team, agent):
    given = agent.post("/feedback", {"memory_id": agent.store("Takes tea.")["id"], "signal": "helpful"})

    team.key().delete(f"/feedback/{given['id']}", expect=404)
    agent.delete(f"/feedback/{given['id']}")

    assert agent.all("/feedback") == []


def test_erasing_a_user_takes_their_feedback_on_shared_memories(team, admin):
    rule = admin.store("Refunds take nine days.", shared="project")
    team.key(user_id="u1").post("/feedback", {"memory_id": rule["id"], "signal": "wrong", "reason": "Mine was late."})

    receipt = admin.post("/erasures", {"user_id": "u1"}, wait=30)["result"]

    assert receipt["counts"]["feedback"] == 1
    assert admin.all("/feedback") == []
    assert "Mine was late" not in str(admin.all("/reviews"))
