from keepwell.metering import charges
from keepwell.metering.plans import Meter
from tests.dashboard.access import Row
from tests.dashboard.visitors import HOSTILE

ROWS = [Row("usage", "admin", sent={"by": "key"})]


def furnish(team):
    charges.charge(team.key(name=HOSTILE).actor, {Meter.SEARCHES: 1})
    return {}


def grow(team, _ids):
    for _ in range(3):
        furnish(team)
