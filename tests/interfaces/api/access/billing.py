"""The subscription. Billing is off here, so an owner is told that; tests/billing/payments turns it on."""

from tests.interfaces.api.access import Furnished

ROWS = [
    ("GET /billing", {}, None, "owner", 404, (403, 403)),
    ("POST /billing/checkout", {}, {"plan": "pro"}, "owner", 404, (403, 403)),
    ("POST /billing/portal", {}, None, "owner", 404, (403, 403)),
    ("PUT /billing/plan", {}, {"plan": "pro"}, "owner", 404, (403, 403)),
    ("POST /billing/cancel", {}, {}, "owner", 404, (403, 403)),
    ("POST /billing/resume", {}, None, "owner", 404, (403, 403)),
]


def furnish(team):
    return Furnished({}, [])
