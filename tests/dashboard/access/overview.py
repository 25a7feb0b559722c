from tests.dashboard.access import Row
from tests.dashboard.visitors import HOSTILE

ROWS = [Row("overview", "viewer")]


def furnish(team):
    agent = team.key()
    agent.store(HOSTILE, user_id=HOSTILE)
    assert agent.store(HOSTILE, shared="project", namespace="policy", expect=(201, 202))["status"] == "pending"
    return {}


def grow(team, _ids):
    agent = team.key()
    agent.store("Takes tea.")
    agent.store("Refunds take a week.", shared="project", namespace="policy", expect=(201, 202))
    agent.search("tea", rerank=False)
