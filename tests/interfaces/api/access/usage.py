"""Usage and the spending cap. These tests run self-hosted, where there is no cap to set."""

from tests.interfaces.api.access import UNSEEN, Furnished

ROWS = [
    ("GET /usage", {}, None, "admin", 200, (403, UNSEEN)),
    ("GET /usage/breakdown", {}, None, "admin", 200, (403, UNSEEN)),
    ("PUT /usage/cap", {}, {"amount": 5}, "owner", 404, (403, 403)),
    ("DELETE /usage/cap", {}, None, "owner", 404, (403, 403)),
]


def furnish(team):
    team.key("agent").post("/runs", {"user_id": "u1", "run_id": "r1", "goal": "Count."})
    return Furnished({}, [str(team.project.id)])
