from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.access.transfer import finished
from tests.interfaces.dashboard.visitors import HOSTILE

NAMED = {"name": "first"}
ROWS = [
    Row("transfer", "admin"),
    Row("new_snapshot", "admin"),
    Row("take_snapshot", "admin", sent={"name": "second"}),
    Row("compare_snapshot", "admin", sent=NAMED),
    Row("new_branch", "owner", sent=NAMED),
    Row("branch_snapshot", "owner", sent=lambda ids: NAMED | {"project": ids["branch"]}),
    Row("restore_snapshot", "admin", sent=NAMED, asks=True),
    Row("delete_snapshot", "admin", sent=NAMED, asks=True),
]


def furnish(team):
    admin = team.key("admin")
    finished(team, admin.post("/snapshots", NAMED))
    admin.store(HOSTILE, user_id=HOSTILE)
    admin.patch("/settings", {"retention": [{"days": 9, "namespace": HOSTILE}]})
    return {"branch": f"{team.project.name} branch"}


def grow(team, _ids):
    admin = team.key("admin")
    admin.store("Takes tea.")
    finished(team, admin.post("/snapshots", {"name": "second"}))
    admin.post("/snapshots", {"name": "third"})
