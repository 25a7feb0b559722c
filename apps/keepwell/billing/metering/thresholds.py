"""Tells the owners when a workspace has used 80% of a limit, and when all of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from keepwell.billing.metering.allowances import SPENDING_CAP
from keepwell.billing.metering.models import Threshold
from keepwell.billing.metering.plans import Meter
from keepwell.billing.metering.standing import STORED, Standing, spoken, standing_of
from keepwell.operations.webhook_outbox import Event, EventType, emit
from keepwell.workspaces.accounts import notices
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.models import Workspace

PERCENTS = (80, 100)


@dataclass(frozen=True)
class _Gauge:
    limit: str
    percent: int
    used: float
    amount: float
    what: str
    reading: str


def tell(workspace_id: UUID) -> None:
    """Call in a transaction, so that the mail, the event and the note of them commit together."""
    workspace = Workspace.objects.filter(id=workspace_id).first()
    if workspace is None:
        return
    standing = standing_of(workspace_id)
    for gauge in _gauges(standing):
        reached = [percent for percent in PERCENTS if percent <= gauge.percent]
        for percent in reached:
            _, new = Threshold.objects.get_or_create(
                workspace_id=workspace_id, period_start=standing.period.start, limit=gauge.limit, percent=percent
            )
            if new:
                _emit(workspace, standing, gauge, percent)
            if new and percent == reached[-1]:
                _mail(workspace, standing, gauge, percent)


def _gauges(standing: Standing) -> Iterator[_Gauge]:
    plan = standing.plan
    currency = standing.plan.currency.upper()
    for meter, quota in plan.meters.items():
        used = standing.used[meter]
        if used and (quota.hard or quota.overage_price):
            price = f"{quota.overage_price.normalize():f} {currency} for {quota.per:,}"
            beyond = "more are refused" if quota.hard else f"more cost {price}"
            reading = f"{used:,} of the {quota.included:,} {meter.words} that it includes. Past that, {beyond}"
            percent = used * 100 // quota.included if quota.included else 100
            yield _Gauge(meter.value, percent, used, quota.included, meter.words, reading)
    if (cap := standing.spending_cap) is not None:
        spent = standing.overage({})
        # Spending stops just short of the cap, unless that is a multiple of the price.
        stopped = any(standing.refusal({meter: 1}) for meter in Meter if not plan.meters[meter].hard)
        reading = f"{spent:,.2f} {currency} in overage, with a cap of {cap:,.2f}. Work that would cost more is refused"
        percent = 100 if stopped else int(spent * 100 / cap) if cap else 0
        yield _Gauge(SPENDING_CAP, percent, float(spent), float(cap), "spending cap", reading)


def _mail(workspace: Workspace, standing: Standing, gauge: _Gauge, percent: int) -> None:
    reset = "" if gauge.limit == STORED else f"It resets on {spoken(standing.period.end)}. "
    notices.tell_owners(
        workspace.id,
        f"{workspace.name} has used {percent}% of its {gauge.what}",
        f"On the {standing.plan.title} plan, the workspace {workspace.name} has used {gauge.reading}.\n\n"
        f"{reset}Getting, listing, exporting and deleting always work.\n\n"
        f"See its usage, or change its plan or cap: {settings.PUBLIC_URL}\n",
    )


def _emit(workspace: Workspace, standing: Standing, gauge: _Gauge, percent: int) -> None:
    data = {"limit": gauge.limit, "percent": percent, "used": gauge.used, "amount": gauge.amount}
    span = {"period_start": standing.period.start.isoformat(), "period_end": standing.period.end.isoformat()}
    with in_workspace(workspace.id):
        emit(workspace.id, Event(EventType.USAGE_THRESHOLD, data | span | {"plan": standing.plan.name}))
