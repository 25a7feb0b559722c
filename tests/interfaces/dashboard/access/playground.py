from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ASKED = {"query": HOSTILE, "user_id": HOSTILE}
TRIAL = ASKED | {"include": "memories", "strategies": "lexical"}

ROWS = [
    Row("playground", "viewer", sent=ASKED),
    Row("run_playground", "viewer", sent=TRIAL),
    Row("why_not_in_playground", "viewer", sent=TRIAL | {"memory": "script"}),
    Row("recalls", "viewer", sent={"user_id": HOSTILE}),
    Row("recall", "viewer", ("recall",)),
]


def furnish(team):
    agent = team.key(name=HOSTILE)
    memory = agent.store(HOSTILE, user_id=HOSTILE)
    recall = agent.post("/search", ASKED | {"rerank": False})
    agent.patch(f"/memories/{memory['id']}", {"text": f"{HOSTILE} again"})
    return {"recall": recall["recall_id"]}


def grow(team, _ids):
    for _ in range(2):
        team.key().post("/search", ASKED | {"rerank": False})
