from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [Row("graph", "viewer", sent={"user_id": HOSTILE, "entity": HOSTILE})]


def furnish(team):
    relation = {"subject": HOSTILE, "predicate": "knows", "object": "<script>"}
    team.key().post("/relations", {"user_id": HOSTILE, **relation})
    return {}


def grow(team, _ids):
    for name in ("Ana", "Bo", "Cy"):
        team.key().post("/relations", {"user_id": HOSTILE, "subject": name, "predicate": "knows", "object": HOSTILE})
