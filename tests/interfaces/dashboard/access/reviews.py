from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [
    Row("reviews", "admin"),
    Row("review", "admin", ("held",)),
    Row("review_editor", "admin", ("held",)),
    Row("review_rejection", "admin", ("held",)),
    Row("approve_review", "admin", ("held",), {"version": 1}),
    Row("amend_review", "admin", ("held",), {"version": 1, "text": HOSTILE, "namespace": "notes"}),
    Row("reject_review", "admin", ("held",), {"reason": HOSTILE}, asks=True),
    Row("review_conflicts", "admin"),
    Row("settle_conflict", "admin", ("kept",), lambda ids: {"rivals": ids["rival"]}, asks=True),
]


def furnish(team):
    agent = team.key(name=HOSTILE)
    same = {"user_id": HOSTILE, "key": HOSTILE, "timestamp": "2025-01-01"}
    kept, rival = (agent.store(HOSTILE + text, **same)["id"] for text in "ab")
    held = agent.store(HOSTILE, **same, origin="external", metadata={HOSTILE: HOSTILE}, reason=HOSTILE, expect=202)
    return {"held": held["review_id"], "kept": kept, "rival": rival}


def grow(team, _ids):
    for number in range(2):
        team.key().store(f"Held {number}.", origin="external", expect=202)
        team.key().store(f"Tied {number}.", key="tie", timestamp="2025-01-01")
