"""Compares the usage that we counted with what Stripe's meters hold, over a customer's whole life."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from keepwell.billing.metering.models import Total
from keepwell.billing.metering.plans import Meter
from keepwell.billing.metering.rollup import roll_up
from keepwell.billing.payments import mirror, reporting, stripe_sync
from keepwell.billing.payments.gateway import require_billing_on
from keepwell.billing.payments.models import Account, MeterEvent

_CARRIED_FORWARD_AFTER = timedelta(days=90)


@dataclass(frozen=True)
class Comparison:
    meter: Meter
    ours: int
    stripes: int
    under_way: int
    """The part of `ours` that is not sent yet, or was sent too recently to be sure that Stripe has counted it."""

    @property
    def difference(self) -> int:
        return self.ours - self.stripes

    @property
    def missing(self) -> int:
        return max(self.difference - self.under_way, 0)


def customers() -> list[UUID]:
    require_billing_on()
    return list(Account.objects.exclude(customer_id="").order_by("customer_since").values_list("pk", flat=True))


def reconcile(workspace_id: UUID, *, settle: timedelta, send_missing: bool = False) -> list[Comparison]:
    """Compares each meter. It leaves out the usage of the last `settle`, which Stripe may still be counting."""
    with stripe_sync.locked_account(workspace_id) as account:
        mirror.sync(account)
        compared = _compare(account, settle)
        # Without a subscription, no invoice would ever hold it.
        if send_missing and account.subscription_id:
            now = timezone.now()
            MeterEvent.objects.bulk_create(
                MeterEvent(account=account, meter=one.meter, amount=one.missing, used_at=now, stamp=now)
                for one in compared
                if one.missing
            )
            stripe_sync.do_due_work(account)
            compared = _compare(account, settle)
        return compared


def carry_forward_old_usage() -> None:
    """Adds old totals into `Account.tally`, so that reconciling still counts them after metering deletes them."""
    until = timezone.now() - _CARRIED_FORWARD_AFTER
    for workspace_id in Account.objects.filter(tally_until__lt=until - _CARRIED_FORWARD_AFTER).values_list(
        "pk", flat=True
    ):
        with suppress(stripe_sync.Busy), stripe_sync.locked_account(workspace_id, wait=0) as account:
            stripe_sync.update(account, tally=_billed(account, until=until), tally_until=until)


def _billed(account: Account, *, until: datetime | None) -> Counter[str]:
    totals = Total.objects.filter(workspace_id=account.pk, billed=True, since__gte=account.tally_until)
    totals = totals.filter(since__lt=until) if until else totals
    return Counter[str](account.tally) + Counter(dict(totals.values_list("meter").annotate(Sum("amount"))))


def _compare(account: Account, settle: timedelta) -> list[Comparison]:
    if account.customer_since is None:
        return []
    with transaction.atomic():
        roll_up(account.pk)  # its lock keeps the totals and the outbox from changing
        reporting.collect(account)
        ours = _billed(account, until=None)
    events = account.events.all()
    cutoff = timezone.now() - settle
    end = reporting.minute_of(cutoff) if settle else None
    if end:
        ours.subtract(reporting.sums(events.filter(stamp__gte=end)))
        events = events.filter(stamp__lt=end)
    unsure = Q(state=MeterEvent.State.WAITING) | Q(state=MeterEvent.State.SENT, sent_at__gt=cutoff)
    under_way = reporting.sums(events.filter(unsure))
    stripes = reporting.stripe_totals(account, list(Meter), account.customer_since, end)
    return [Comparison(meter, ours[meter], stripes[meter], under_way[meter]) for meter in Meter]
