from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [
    Row("operations", "viewer"),
    Row("operation", "viewer", ("waiting",)),
    Row("operation_progress", "viewer", ("waiting",)),
    Row("cancel_operation", "member", ("waiting",), asks=True),
    Row("retry_operation", "member", ("cancelled",)),
]


def furnish(team):
    agent = team.key()
    ids = {name: agent.post("/consolidations", {"user_id": HOSTILE + name})["id"] for name in ("waiting", "cancelled")}
    agent.post(f"/operations/{ids['cancelled']}/cancel")
    return ids


def grow(team, _ids):
    for number in range(3):
        team.key().post("/consolidations", {"user_id": f"u{number}"})
