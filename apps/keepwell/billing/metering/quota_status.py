"""Compares a workspace's usage in this period with its plan, and decides whether more work fits."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.utils import timezone

from keepwell.billing.metering import usage
from keepwell.billing.metering.allowances import SPENDING_CAP, plan_named
from keepwell.billing.metering.models import Allowance
from keepwell.billing.metering.periods import Period, period_at
from keepwell.billing.metering.plans import Amounts, Meter, Plan
from keepwell.core.errors import QuotaExceeded
from keepwell.core.sql import Sql, sql

STORED = Meter.STORED_MEMORIES
_ALLOWANCE_FIELDS = ("plan", "billed", "period_start", "period_end", "spending_cap", "stored_memories")


@dataclass(frozen=True)
class QuotaStatus:
    plan: Plan
    period: Period
    billed: bool
    spending_cap: Decimal | None
    used: Amounts
    """The usage in this period. On a paid plan, only billed usage counts. `stored_memories` is the latest count."""
    stored_peak: int = 0

    def overage(self, more: Amounts) -> Decimal:
        """Returns what the period costs beyond the plan's price, with `more` added."""
        return self.plan.overage({meter: self.billable(meter, more.get(meter, 0)) for meter in Meter})

    def billable(self, meter: Meter, more: int = 0) -> int:
        return max(self.used[meter] + more, self.stored_peak if meter == STORED else 0)

    def refusal(self, more: Amounts) -> QuotaExceeded | None:
        """Returns the error to raise if `more` would pass a hard limit or the spending cap."""
        for meter, amount in more.items():
            quota = self.plan.meters[meter]
            if amount and quota.hard and self.used[meter] + amount > quota.included:
                return self._past_quota(meter, amount)
        if self.spending_cap is not None and self.overage(more) > max(self.spending_cap, self.overage({})):
            return self._past_cap(self.spending_cap)
        return None

    def _past_quota(self, meter: Meter, amount: int) -> QuotaExceeded:
        included = self.plan.meters[meter].included
        used = self.used[meter]
        resets_at = None if meter == STORED else self.period.end
        remedy = f"it resets on {format_time(resets_at)}" if resets_at else "deleting memories makes room"
        return QuotaExceeded(
            f"The {self.plan.title} plan's limit on {meter} is {included:,}, {used:,} are used, and this needs "
            f"{amount:,} more; {remedy}, or an owner can upgrade.",
            limit=meter.value,
            amount=included,
            used=used,
            resets_at=resets_at,
        )

    def _past_cap(self, cap: Decimal) -> QuotaExceeded:
        return QuotaExceeded(
            f"This would pass the workspace's spending cap of {cap:,.2f} {self.plan.currency.upper()}; "
            f"it resets on {format_time(self.period.end)}, or an owner can raise it.",
            limit=SPENDING_CAP,
            amount=float(cap),
            used=float(self.overage({})),
            resets_at=self.period.end,
        )


def format_time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d} at {moment:%H:%M} UTC"


def quota_status_of(workspace_id: UUID, *, with_write: Sql | None = None) -> QuotaStatus:
    """Reads the status in one statement. `with_write` runs as part of it, and is not included in the status."""
    now = timezone.now()
    rows = sql(
        """%(with_clause)s SELECT %(allowance_columns)s, sums.meter, sums.first_since, sums.amount
           FROM (SELECT) one_row LEFT JOIN public.metering_allowance allowance ON workspace_id = %(workspace_id)s
           LEFT JOIN LATERAL (
               SELECT meter, min(since) AS first_since, sum(amount)::bigint AS amount FROM (%(amounts)s) amounts
               WHERE since >= coalesce(allowance.period_start, %(month_start)s)
                 AND (amounts.billed OR allowance.billed IS NOT TRUE)
               -- While a renewal is late, usage after the granted period may belong to several later periods.
               GROUP BY meter, CASE WHEN since >= allowance.period_end THEN since END
           ) sums ON TRUE""",
        with_clause=sql("WITH change AS (%s)", with_write) if with_write else sql(""),
        allowance_columns=Sql(", ".join(f"allowance.{name}" for name in _ALLOWANCE_FIELDS)),
        workspace_id=workspace_id,
        amounts=usage.amounts_of(workspace_id),
        month_start=period_at(Allowance(), now).start,
    ).fetch()
    stored = zip(_ALLOWANCE_FIELDS, rows[0], strict=False)
    allowance = Allowance(**{name: value for name, value in stored if value is not None})
    period = period_at(allowance, now)
    used = Counter[str]()
    for *_, meter, since, amount in rows:
        if meter and period.start <= since < period.end:
            used[meter] += amount
    return QuotaStatus(
        plan=plan_named(allowance.plan),
        period=period,
        billed=allowance.billed,
        spending_cap=allowance.spending_cap,
        used={meter: used[meter] for meter in Meter} | {STORED: allowance.stored_memories},
        stored_peak=used[STORED] if allowance.billed else 0,
    )
