"""What feedback has taught shows in the playground, and on a procedure's page."""

from tests.interfaces.dashboard.visitors import text_of


def test_an_outcome_shows_as_a_factor_and_as_a_value(agent, owner):
    memory = agent.store(None, procedure={"triggers": ["A parcel is lost"], "steps": ["Trace it."]})
    asked = {"query": "A parcel is lost", "user_id": "u1"}
    recall_id = agent.post("/search", asked)["recall_id"]

    agent.post("/feedback", {"recall_id": recall_id, "signal": "outcome", "reward": 1})

    tried = owner.send("run_playground", **asked, include="memories", strategies="semantic")
    assert "Feedback ×1.70" in text_of(tried)
    assert "+0.50 from 1 outcome" in text_of(owner.open("memory", memory["id"]))
