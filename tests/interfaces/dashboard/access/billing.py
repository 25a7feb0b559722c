from tests.interfaces.dashboard.access import Row

ROWS = [
    Row("billing", "owner"),
    Row("choose_plan", "owner", sent={"plan": "scale"}, asks=True),
    Row("open_portal", "owner"),
    Row("cancel_subscription", "owner", asks=True),
    Row("resume_subscription", "owner"),
    Row("cap_spending", "owner", sent={"amount": "5"}),
]


def furnish(_team):
    return {}


def grow(_team, _ids):
    """The page lists only the plans."""
