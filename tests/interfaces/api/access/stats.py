"""A key's identity, counts and probes."""

from tests.interfaces.api.access import UNSEEN, Furnished

ROWS = [
    ("GET /whoami", {}, None, "reader", 200, UNSEEN),
    ("GET /stats", {"user_id": "u1"}, None, "reader", 200, 403),
    ("POST /probes", {}, None, "agent", 202, UNSEEN),
]


def furnish(team):
    return Furnished({}, ["u1"])
