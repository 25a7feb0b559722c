"""Sends the outbox of usage to Stripe's meters. The caller holds the account's lock, so calls go one at a time."""

import logging
from collections import Counter
from datetime import datetime, timedelta
from uuid import uuid4

from django.db import transaction
from django.db.models import Min, QuerySet, Sum
from django.utils import timezone

from keepwell.billing.metering.plans import Meter
from keepwell.billing.payments import catalogue
from keepwell.billing.payments.gateway import Refused, stripe_client
from keepwell.billing.payments.models import Account, MeterEvent
from keepwell.core.sql import sql

logger = logging.getLogger(__name__)

State = MeterEvent.State

# Each is a little inside what Stripe promises: 35 days, 24 hours and an hour.
MAX_EVENT_AGE = timedelta(days=34)
DEDUPLICATED_FOR = timedelta(hours=23)
INVOICE_OPEN_FOR = timedelta(minutes=45)
# Stripe counts an event some time after it has taken it. One that is still not counted by then never will be.
COUNTED_WITHIN = timedelta(minutes=10)
_FUTURE_MARGIN = timedelta(minutes=6)


def send(account: Account) -> None:
    """Sends the account's usage, and stops at the first failure.

    Waiting events go first. So during an outage, usage stays in the outbox, and is later summed into one event a meter.
    """
    _send_waiting(account)
    collect(account)
    _send_waiting(account)


@transaction.atomic
def collect(account: Account) -> None:
    """Sums the outbox's unsent rows into meter events, so that no event spans two periods."""
    groups = sql(
        """WITH taken AS (
               UPDATE public.metering_report SET sent_at = now()
               WHERE workspace_id = %(workspace_id)s AND sent_at IS NULL
               RETURNING meter, amount, used_at
           )
           SELECT meter, sum(amount)::bigint AS amount, max(used_at) AS last_used_at FROM taken
           GROUP BY meter, used_at < %(period_start)s::timestamptz, used_at < %(period_end)s::timestamptz""",
        workspace_id=account.workspace_id,
        period_start=account.period_start,
        period_end=account.period_end,
    ).fetch()
    MeterEvent.objects.bulk_create(
        MeterEvent(account=account, meter=meter, amount=amount, used_at=at, stamp=at) for meter, amount, at in groups
    )


def is_counted(account: Account) -> bool:
    """Whether Stripe's meters show what was just sent. An invoice that is made before they do would miss it."""
    recent = account.events.filter(state=State.SENT, sent_at__gt=timezone.now() - COUNTED_WITHIN)
    earliest = recent.values_list("meter").annotate(Min("stamp"))
    return all(_surplus(account, Meter(meter), since) >= 0 for meter, since in earliest)


def stripe_totals(account: Account, meters: list[Meter], start: datetime, end: datetime | None) -> dict[Meter, int]:
    """Returns Stripe's sums from the minute of `start` to that of `end`. With no `end`, it includes all later usage."""
    first = int(minute_of(start).timestamp())
    last = int(minute_of(end or timezone.now() + _FUTURE_MARGIN).timestamp())
    found = dict.fromkeys(meters, 0)
    if first < last:
        with stripe_client() as client:
            ids = catalogue.meter_ids(client)
            for meter in meters:
                summaries = client.v1.billing.meters.event_summaries.list(
                    ids[meter], {"customer": account.customer_id, "start_time": first, "end_time": last}
                )
                found[meter] = round(sum(summary.aggregated_value for summary in summaries.data))
    return found


def sums(events: QuerySet[MeterEvent]) -> Counter[str]:
    return Counter(dict(events.values_list("meter").annotate(Sum("amount"))))


def minute_of(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)


def forget_old() -> None:
    MeterEvent.objects.filter(sent_at__lt=timezone.now() - 2 * MAX_EVENT_AGE).delete()


def _send_waiting(account: Account) -> None:
    for event in account.events.filter(state=State.WAITING).order_by("tried_at", "used_at"):
        if event.tried_at and event.tried_at < timezone.now() - DEDUPLICATED_FOR:
            # Stripe may have it and have forgotten its identifier, so only the meter can tell.
            if _surplus(account, Meter(event.meter), min(event.used_at, event.tried_at)) >= event.amount:
                _set_state(event, State.SENT)
                continue
            event.tried_at = None
        event.stamp = _timestamp_for(account, event.used_at)
        event.tried_at = event.tried_at or timezone.now()
        event.save(update_fields=["stamp", "tried_at"])
        _set_state(event, _post(account, event))


def _timestamp_for(account: Account, used_at: datetime) -> datetime:
    """Returns the timestamp to send for usage at `used_at`.

    Stripe would accept usage for a period that it has invoiced, and never bill it. Such usage moves to the open period.
    """
    now = timezone.now()
    start = account.period_start
    open_from = start if start and now > start + INVOICE_OPEN_FOR else account.plan_since
    return max(min(used_at, now), now - MAX_EVENT_AGE, open_from or now - MAX_EVENT_AGE)


def _post(account: Account, event: MeterEvent) -> MeterEvent.State:
    try:
        with stripe_client() as client:
            client.v1.billing.meter_events.create(
                {
                    "event_name": catalogue.event_name(event.meter),
                    "identifier": str(event.id),
                    "timestamp": int(event.stamp.timestamp()),
                    "payload": {"stripe_customer_id": account.customer_id, "value": str(event.amount)},
                },
                # An error report may quote this key. It is new each time, or Stripe would replay a 500 for a day.
                {"idempotency_key": f"{event.id}.{uuid4().hex}"},
            )
    except Refused as refusal:
        # A duplicate has no error code.
        if f"already exists with identifier {event.id}" not in refusal.detail:
            logger.error("Usage of workspace %s needs `keepwell billing reconcile`. %s", account.pk, refusal.detail)
            return State.REJECTED
    return State.SENT


def _set_state(event: MeterEvent, state: MeterEvent.State) -> None:
    # An error report from Stripe may have rejected the event already, and that must not be overwritten.
    MeterEvent.objects.filter(id=event.id, state=State.WAITING).update(state=state, sent_at=timezone.now())


def _surplus(account: Account, meter: Meter, since: datetime) -> int:
    """Returns how much Stripe has counted beyond the events that it is known to have accepted."""
    taken = sums(account.events.filter(state=State.SENT, meter=meter, stamp__gte=minute_of(since)))
    return stripe_totals(account, [meter], since, None)[meter] - taken[meter]
