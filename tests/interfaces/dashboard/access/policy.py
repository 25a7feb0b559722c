import json

from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

RULES = {"rules": [{"name": HOSTILE, "match": {"namespace": [HOSTILE]}, "effect": "hold"}]}
DRAFT = {"tier": "project", "version": 1, "draft": json.dumps(RULES)}

ROWS = [
    Row("policy", "admin"),
    Row("edit_rules", "admin", sent=DRAFT | {"step": "open 0"}),
    Row("try_rules", "admin", sent=DRAFT | {"text": HOSTILE, "namespace": HOSTILE}),
    Row("save_rules", "admin", sent=DRAFT),
    Row("policy_versions", "admin"),
    Row("policy_comparison", "admin", sent={"after": 1}),
    Row("roll_back_rules", "admin", sent={"tier": "project", "to": 0, "version": 1}, asks=True),
    Row("policy_decisions", "admin"),
]


def furnish(team):
    admin = team.key("admin", name=HOSTILE)
    admin.put("/policy", RULES)
    admin.store("Held.", namespace=HOSTILE, user_id=HOSTILE, expect=202)
    return {}


def grow(team, _ids):
    for number in range(2):
        team.key("admin").put("/policy", {"rules": [*RULES["rules"], {"name": f"r{number}", "effect": "refuse"}]})
        team.key().store("Refused.", expect=403)
