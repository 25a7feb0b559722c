"""Notifies the owners when a workspace has used 80% of a limit, and again at 100%."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from keepwell.billing.metering.allowances import SPENDING_CAP
from keepwell.billing.metering.models import Threshold
from keepwell.billing.metering.plans import Meter
from keepwell.billing.metering.quota_status import STORED, QuotaStatus, format_time, quota_status_of
from keepwell.operations.webhook_outbox import Event, EventType, emit
from keepwell.workspaces.accounts import notices
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.models import Workspace

PERCENTS = (80, 100)


@dataclass(frozen=True)
class _LimitUsage:
    limit: str
    percent: int
    used: float
    amount: float
    name: str
    description: str


def notify_owners(workspace_id: UUID) -> None:
    """Sends an event for each newly reached threshold, and an e-mail for the highest.

    Call this in a transaction, so that the e-mail, the event and the `Threshold` row commit together.
    """
    workspace = Workspace.objects.filter(id=workspace_id).first()
    if workspace is None:
        return
    status = quota_status_of(workspace_id)
    for usage in _usage_of_limits(status):
        reached = [percent for percent in PERCENTS if percent <= usage.percent]
        for percent in reached:
            _, new = Threshold.objects.get_or_create(
                workspace_id=workspace_id, period_start=status.period.start, limit=usage.limit, percent=percent
            )
            if new:
                _emit(workspace, status, usage, percent)
            if new and percent == reached[-1]:
                _mail(workspace, status, usage, percent)


def _usage_of_limits(status: QuotaStatus) -> Iterator[_LimitUsage]:
    plan = status.plan
    currency = status.plan.currency.upper()
    for meter, quota in plan.meters.items():
        used = status.used[meter]
        if used and (quota.hard or quota.overage_price):
            price = f"{quota.overage_price.normalize():f} {currency} for {quota.per:,}"
            beyond = "more are refused" if quota.hard else f"more cost {price}"
            description = f"{used:,} of the {quota.included:,} {meter.words} that it includes. Past that, {beyond}"
            percent = used * 100 // quota.included if quota.included else 100
            yield _LimitUsage(meter.value, percent, used, quota.included, meter.words, description)
    if (cap := status.spending_cap) is not None:
        spent = status.overage({})
        # Spending stops just short of the cap, unless that is a multiple of the price.
        stopped = any(status.refusal({meter: 1}) for meter in Meter if not plan.meters[meter].hard)
        description = (
            f"{spent:,.2f} {currency} in overage, with a cap of {cap:,.2f}. Work that would cost more is refused"
        )
        percent = int(spent * 100 / cap) if cap else 0
        if stopped:
            percent = 100
        yield _LimitUsage(SPENDING_CAP, percent, float(spent), float(cap), "spending cap", description)


def _mail(workspace: Workspace, status: QuotaStatus, usage: _LimitUsage, percent: int) -> None:
    reset = "" if usage.limit == STORED else f"It resets on {format_time(status.period.end)}. "
    notices.tell_owners(
        workspace.id,
        f"{workspace.name} has used {percent}% of its {usage.name}",
        f"On the {status.plan.title} plan, the workspace {workspace.name} has used {usage.description}.\n\n"
        f"{reset}Getting, listing, exporting and deleting always work.\n\n"
        f"See its usage, or change its plan or cap: {settings.PUBLIC_URL}\n",
    )


def _emit(workspace: Workspace, status: QuotaStatus, usage: _LimitUsage, percent: int) -> None:
    data = {"limit": usage.limit, "percent": percent, "used": usage.used, "amount": usage.amount}
    span = {"period_start": status.period.start.isoformat(), "period_end": status.period.end.isoformat()}
    with in_workspace(workspace.id):
        emit(workspace.id, Event(EventType.USAGE_THRESHOLD, data | span | {"plan": status.plan.name}))
