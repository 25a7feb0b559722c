from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [Row("usage", "admin", sent={"by": "key"})]


def furnish(team):
    charges.charge(team.key(name=HOSTILE).actor, {Meter.SEARCHES: 1})
    return {}


def grow(team, _ids):
    for _ in range(3):
        furnish(team)
