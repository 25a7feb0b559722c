from keepwell.lifecycle.maintenance import embedder_move
from keepwell.operations.models import Operation
from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

RULE = {"days": 9, "namespace": HOSTILE}
ROWS = [
    Row("settings", "admin"),
    Row("save_settings", "admin", sent={"restore_days": 1, "recall_log_days": 7}, asks=True),
    Row("retention", "admin"),
    Row("new_retention_rule", "admin"),
    Row("add_retention_rule", "admin", sent=RULE | {"days": 3}, asks=True),
    Row("remove_retention_rule", "admin", sent=RULE),
    Row("llm_settings", "admin"),
    Row("save_llm", "admin", sent={"source": "none"}),
    Row("reset_llm", "admin", asks=True),
    Row("maintenance", "admin"),
    Row("reindex_project", "admin", asks=True),
    Row("compact_workspace", "owner"),
    Row("move_embedder", "owner", sent=lambda ids: {"model": ids["model"]}, asks=True),
    Row("roll_back_embedder", "owner", asks=True),
]


def furnish(team):
    owner = team.key("owner")
    owner.search("tea")
    owner.patch("/settings", {"retention": [RULE]})
    owner.put("/llm", {"url": "https://llm.invalid/v1", "model": HOSTILE, "instructions": HOSTILE})
    with team.inside():
        # The workspace has one move at a time, and an earlier test's never ran.
        Operation.objects.filter(kind=embedder_move.KIND).delete()
    owner.post("/embedder/move", {})
    return {"model": owner.get("/embedder")["choices"][0]}


def grow(team, _ids):
    team.key("admin").patch("/settings", {"retention": [{"days": days} for days in (1, 2, 3)]})
