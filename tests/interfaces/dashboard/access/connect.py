from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [
    Row("connect", "viewer"),
    Row("latest_write", "viewer"),
    Row("connect_with_key", "admin", sent={"name": HOSTILE}),
]


def furnish(team):
    team.key().store(HOSTILE, user_id=HOSTILE)
    return {}


def grow(team, _ids):
    team.key().store("Likes tea.")
