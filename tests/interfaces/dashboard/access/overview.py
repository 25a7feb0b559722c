from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [Row("overview", "viewer")]


def furnish(team):
    agent = team.key()
    agent.store(HOSTILE, user_id=HOSTILE)
    agent.store(HOSTILE, shared="project", expect=202)
    return {}


def grow(team, _ids):
    agent = team.key()
    agent.store("Takes tea.")
    agent.store("Refunds take a week.", shared="project", expect=202)
    agent.search("tea", rerank=False)
