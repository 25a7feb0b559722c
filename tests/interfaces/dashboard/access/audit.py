from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [Row("audit", "admin"), Row("check_ledger", "admin")]


def furnish(team):
    team.key("admin", name=HOSTILE).put("/policy", {"rules": [{"name": HOSTILE, "effect": "hold"}]})
    return {}


def grow(team, _ids):
    for days in (10, 20):
        team.key("admin").patch("/settings", {"stale_after_days": days})
