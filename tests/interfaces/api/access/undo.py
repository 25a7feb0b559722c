"""Restoring and undoing."""

from tests.interfaces.api.access import Furnished

ROWS = [
    ("POST /memories/{memory_id}/restore", {}, None, "agent", 200, 404),
    ("POST /memories/batch/restore", {}, lambda ids: {"ids": [ids["memory_id"]]}, "agent", 200, 404),
    ("POST /undos/preview", {}, lambda ids: {"key_id": ids["key_id"]}, "admin", 200, (403, 404)),
    ("POST /undos", {}, lambda ids: {"key_id": ids["key_id"]}, "admin", 202, (403, 404)),
]


def furnish(team):
    agent = team.key()
    memory = agent.store("A note of u1.")
    agent.delete(f"/memories/{memory['id']}")
    return Furnished({"memory_id": memory["id"], "key_id": str(agent.actor.key_id)}, [memory["text"]])
