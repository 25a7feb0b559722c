"""Where a workspace stands against its plan, and whether more work fits."""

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
_TERMS = ("plan", "billed", "period_start", "period_end", "spending_cap", "stored_memories")


@dataclass(frozen=True)
class Standing:
    plan: Plan
    period: Period
    billed: bool
    spending_cap: Decimal | None
    used: Amounts
    """In this period, and on a paid plan only what is billed. `stored_memories` is the level."""
    stored_peak: int = 0

    def overage(self, more: Amounts) -> Decimal:
        """What the period costs beyond the plan's price, with `more` added."""
        return self.plan.overage({meter: self.billable(meter, more.get(meter, 0)) for meter in Meter})

    def billable(self, meter: Meter, more: int = 0) -> int:
        return max(self.used[meter] + more, self.stored_peak if meter == STORED else 0)

    def refusal(self, more: Amounts) -> QuotaExceeded | None:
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
        way_out = f"it resets on {spoken(resets_at)}" if resets_at else "deleting memories makes room"
        return QuotaExceeded(
            f"The {self.plan.title} plan's limit on {meter} is {included:,}, {used:,} are used, and this needs "
            f"{amount:,} more; {way_out}, or an owner can upgrade.",
            limit=meter.value,
            amount=included,
            used=used,
            resets_at=resets_at,
        )

    def _past_cap(self, cap: Decimal) -> QuotaExceeded:
        return QuotaExceeded(
            f"This would pass the workspace's spending cap of {cap:,.2f} {self.plan.currency.upper()}; "
            f"it resets on {spoken(self.period.end)}, or an owner can raise it.",
            limit=SPENDING_CAP,
            amount=float(cap),
            used=float(self.overage({})),
            resets_at=self.period.end,
        )


def spoken(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d} at {moment:%H:%M} UTC"


def standing_of(workspace_id: UUID, *, then: Sql | None = None) -> Standing:
    """One statement. `then` is a change that runs as part of it, and that the standing does not yet include."""
    now = timezone.now()
    rows = sql(
        f"""%s SELECT {", ".join(f"a.{name}" for name in _TERMS)}, sums.*
            FROM (SELECT) one LEFT JOIN public.metering_allowance a ON workspace_id = %s
            LEFT JOIN LATERAL (
                SELECT meter, min(since), sum(amount)::bigint FROM (%s) u
                WHERE since >= coalesce(a.period_start, %s) AND (u.billed OR a.billed IS NOT TRUE)
                -- While a renewal is late, what lies past the granted period may belong to several.
                GROUP BY meter, CASE WHEN since >= a.period_end THEN since END
            ) sums ON TRUE""",
        sql("WITH change AS (%s)", then) if then else sql(""),
        workspace_id,
        usage.amounts_of(workspace_id),
        period_at(Allowance(), now).start,
    ).fetch()
    allowance = Allowance(**{name: term for name, term in zip(_TERMS, rows[0], strict=False) if term is not None})
    period = period_at(allowance, now)
    used = Counter[str]()
    for *_, meter, since, amount in rows:
        if meter and period.start <= since < period.end:
            used[meter] += amount
    return Standing(
        plan=plan_named(allowance.plan),
        period=period,
        billed=allowance.billed,
        spending_cap=allowance.spending_cap,
        used={meter: used[meter] for meter in Meter} | {STORED: allowance.stored_memories},
        stored_peak=used[STORED] if allowance.billed else 0,
    )
