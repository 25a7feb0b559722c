from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [
    Row("keys", "admin"),
    Row("new_key", "admin"),
    Row("create_key", "admin", sent={"name": HOSTILE}),
    Row("mark_key", "admin", ("key",), {"teammate": "true"}, asks=True),
    Row("key_rotation", "admin", ("key",)),
    Row("rotate_key", "admin", ("key",), {"overlap_seconds": 60}),
    Row("revoke_key", "admin", ("key",), asks=True),
]


def furnish(team):
    return {"key": team.key(name=HOSTILE, user_id=HOSTILE, namespaces=[HOSTILE]).actor.key_id}


def grow(team, _ids):
    for number in range(3):
        team.key("admin").post("/keys", {"name": f"key {number}"})
