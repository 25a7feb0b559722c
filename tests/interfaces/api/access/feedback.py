"""Giving, listing and taking back feedback."""

from tests.interfaces.api.access import UNSEEN, Furnished

ROWS = [
    ("POST /feedback", {}, lambda ids: {"memory_id": ids["memory_id"], "signal": "helpful"}, "agent", 201, 404),
    ("GET /feedback", {}, None, "reader", 200, UNSEEN),
    ("POST /feedback/reset", {}, {"user_id": "nobody"}, "admin", 200, 403),
    ("POST /procedures/search", {}, {"situation": "note", "user_id": "u1"}, "reader", 200, 403),
    ("DELETE /feedback/{feedback_id}", {}, None, "agent", 200, 404),
]


def furnish(team):
    agent = team.key("agent")
    memory_id = agent.store("A note of u1.")["id"]

    def given_by(caller):
        return {"feedback_id": caller.post("/feedback", {"memory_id": memory_id, "signal": "helpful"})["id"]}

    ids = {"memory_id": memory_id, **given_by(agent)}
    return Furnished(
        ids, list(ids.values()), lambda caller, path: given_by(caller) if caller.actor.role == "agent" else {}
    )
