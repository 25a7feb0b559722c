"""Small plans for tests, and ways to look at what was counted."""

from collections import Counter
from datetime import timedelta

from django.utils import timezone

from keepwell.billing.metering import allowances, tasks
from keepwell.billing.metering.models import Report
from keepwell.billing.metering.plans import Meter

PLENTY = 10**6


def plans_file(**included):
    """`free` stops at these amounts, and `pro` charges 0.50 for each one more."""

    def plan(title, price, **terms):
        meters = {meter.value: {"included": included.get(meter, PLENTY), **terms} for meter in Meter}
        return {"title": title, "price": price, "currency": "EUR", "meters": meters}

    plans = {"free": plan("Free", 0, limit="hard"), "pro": plan("Pro", 10, limit="soft", overage_price=0.5)}
    return {"default": "free", "plans": plans}


def upgrade(team, *, start=None, end=None):
    start = start or timezone.now()
    end = end or start + timedelta(days=30)
    allowances.grant(team.project.workspace_id, "pro", period_start=start, period_end=end)
    return start, end


def settle(team):
    tasks.settle(team.project.workspace_id)


def used(caller):
    """The meters that have moved, without the level."""
    meters = caller.get("/usage")["meters"]
    return {name: amount for name, amount in meters.items() if amount and name != "stored_memories"}


def reports(team):
    return Report.objects.filter(workspace_id=team.project.workspace_id).order_by("used_at")


def summed(rows):
    sums = Counter()
    for row in rows:
        sums[row.meter] += row.amount
    return sums
