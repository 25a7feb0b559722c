from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [
    Row("undo", "admin", sent={"run_id": HOSTILE}),
    Row("start_undo", "admin", sent={"run_id": HOSTILE, "reason": HOSTILE}, asks=True),
    Row("undo_outcome", "admin", ("undo",)),
]


def furnish(team):
    team.key().store(HOSTILE, run_id=HOSTILE)
    return {"undo": team.key("admin").post("/undos", {"run_id": HOSTILE})["id"]}


def grow(team, _ids):
    for number in range(3):
        team.key().store(f"Step {number} is done.", run_id=HOSTILE)
