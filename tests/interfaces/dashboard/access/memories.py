from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

_EDIT = {"text": HOSTILE, "version": 2, "namespace": "default", "kind": "semantic", "confidence": 1}

ROWS = [
    Row("memories", "viewer", sent={"q": "alert", "status": "all", "user_id": HOSTILE}),
    Row("memory", "viewer", ("kept",), {"as_of": "2025-03-01"}),
    Row("new_memory", "member", sent={"user_id": HOSTILE}),
    Row("memory_correction", "member", ("kept",)),
    Row("memory_successor", "member", ("kept",)),
    Row("add_memories", "member", sent={"text": HOSTILE, "user_id": HOSTILE}),
    Row("correct_memory", "member", ("kept",), _EDIT | {"timestamp": "2025-06-10"}),
    Row("supersede_memory", "member", ("kept",), _EDIT),
    Row("verify_memory", "member", ("kept",)),
    Row("delete_memory", "member", ("kept",), asks=True),
    Row("restore_memory", "member", ("deleted",)),
    Row("change_memories", "member", sent=lambda ids: {"ids": list(ids.values()), "act": "delete"}, asks=True),
]


def furnish(team):
    agent = team.key(name=HOSTILE)
    fields = {"user_id": HOSTILE, "key": HOSTILE, "value": HOSTILE, "metadata": {HOSTILE: HOSTILE}}
    agent.store(f"Old {HOSTILE}", timestamp="2025-01-10", **fields)
    kept = agent.store(f"New {HOSTILE}", timestamp="2025-06-10", **fields)["id"]
    agent.patch(f"/memories/{kept}", {"text": f"{HOSTILE} again", "entities": [{"name": HOSTILE}], "reason": HOSTILE})
    deleted = agent.store(HOSTILE)["id"]
    agent.delete(f"/memories/{deleted}")
    return {"kept": kept, "deleted": deleted}


def grow(team, ids):
    for number in range(3):
        agent = team.key()
        agent.store(f"Alert {number}", user_id=HOSTILE, key=HOSTILE, timestamp=f"2024-0{number + 1}-01")
        agent.post(f"/memories/{ids['kept']}/verify", {})
