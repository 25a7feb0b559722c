"""Usage reaches Stripe's meters once, whatever goes wrong, and `keepwell billing reconcile` finds what did not."""

import threading
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from keepwell.billing.metering.models import Report, Total
from keepwell.billing.payments import gateway, sync_pool, tasks
from keepwell.core.sql import sql
from tests.billing.payments.fake.server import METER_EVENTS
from tests.callers import in_parallel
from tests.commands import keepwell

pytestmark = pytest.mark.usefixtures("subscription")


def reconcile(*options, expect=0):
    """Ours, Stripe's, what is under way and the difference, for searches."""
    [row] = [row for row in keepwell("billing", "reconcile", *options, expect=expect).splitlines() if "searches" in row]
    return [int(cell) for cell in row.split("\t")[2:]]


def age(shop, **span):
    """Makes the customer, the plan and all that was used and sent so much older."""
    span = timedelta(**span)
    shop.set(**{name: F(name) - span for name in ("customer_since", "tally_until", "plan_since", "period_start")})
    shop.account.events.update(**{name: F(name) - span for name in ("used_at", "stamp", "tried_at", "sent_at")})
    Report.objects.filter(workspace_id=shop.id).update(used_at=F("used_at") - span)
    Total.objects.filter(workspace_id=shop.id).update(since=F("since") - span)
    for event in shop.stripe.usage:
        event["timestamp"] -= int(span.total_seconds())
    for item in shop.stripe.all("subscription_item"):
        item["created"] = item["current_period_start"] = item["created"] - int(span.total_seconds())


def test_usage_is_counted_once_through_429s_errors_timeouts_and_lost_replies(shop, monkeypatch):
    given_up = threading.Event()
    shop.stripe.fail(METER_EVENTS, 429, 500, "drop", 429)
    for _ in range(4):
        shop.use(1)
        shop.work()
    assert timedelta(seconds=4) < shop.account.retry_at - timezone.now() <= timedelta(seconds=8)
    assert shop.id not in sync_pool.due()

    shop.stripe.fail(METER_EVENTS, None, given_up.wait)
    with monkeypatch.context() as impatient:
        impatient.setattr(gateway, "TIMEOUT_SECONDS", 0.3)
        shop.work()
    assert shop.account.failures == 5
    given_up.set()
    shop.work()
    shop.work()

    assert [event["value"] for event in shop.stripe.usage] == [1, 3]
    assert (shop.account.failures, shop.id in sync_pool.due()) == (0, False)


def test_two_workers_never_send_for_one_customer_at_once_nor_inside_a_transaction(shop):
    seen = []

    def meanwhile():
        idle = "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'"
        seen.extend(in_parallel(lambda _: (sql(idle).fetch(), sync_pool.sync_account(shop.id)), [0]))

    shop.use(5)
    shop.stripe.fail(METER_EVENTS, meanwhile)
    shop.work()

    assert seen == [([(0,)], None)]
    assert (shop.metered, shop.stripe.calls.count(METER_EVENTS)) == (5, 1)


@pytest.mark.parametrize("fault", ["drop", 500])
def test_an_event_in_doubt_is_counted_once_even_after_stripe_has_forgotten_its_identifier(shop, fault):
    shop.use(5)
    shop.work()
    shop.use(3)
    shop.stripe.fail(METER_EVENTS, fault)
    shop.work()

    age(shop, days=2)
    shop.stripe.a_day_passes()
    shop.work()

    assert (shop.metered, shop.id in sync_pool.due()) == (8, False)


@pytest.mark.parametrize("days", [40, -1])
def test_usage_that_is_too_old_or_too_far_ahead_is_dated_where_stripe_takes_it(shop, days):
    shop.use(5)
    shop.set(plan_since=None, period_start=None)
    Report.objects.filter(workspace_id=shop.id).update(used_at=timezone.now() - timedelta(days=days))

    shop.work()

    assert shop.metered == 5


@pytest.mark.parametrize(("minutes", "moved"), [(10, False), (120, True)])
def test_late_usage_stays_in_its_period_while_that_invoice_is_open_and_else_moves_to_the_next(shop, minutes, moved):
    shop.use(5)
    age(shop, days=1)
    renewed = timezone.now() - timedelta(minutes=minutes)
    shop.set(period_start=renewed)

    shop.work()

    assert (shop.stripe.usage[0]["timestamp"] == int(renewed.timestamp())) == moved


def test_reconciling_finds_what_the_meters_dropped_and_sends_it_once(shop):
    shop.use(5)
    shop.work()
    assert reconcile("--settle", 0, "--workspace", "billed") == [5, 5, 0, 0]
    shop.stripe.unknown.add(shop.customer)
    shop.use(3)
    shop.work()
    shop.stripe.unknown.clear()
    assert reconcile() == [0, 0, 0, 0]
    age(shop, hours=1)
    assert reconcile(expect=1) == [8, 5, 0, 3]

    for _ in range(2):
        reconcile("--send-missing")

    assert reconcile("--settle", 0) == [8, 8, 0, 0]


def test_reconciling_does_not_resend_what_stripe_is_still_counting(shop):
    shop.use(5)
    age(shop, hours=1)
    assert reconcile(expect=1) == [5, 0, 5, 5]
    shop.stripe.uncounted = True
    shop.work()

    assert reconcile("--send-missing", expect=1) == [5, 0, 5, 5]

    shop.stripe.catch_up()
    assert reconcile() == [5, 5, 5, 0]


def test_reconciling_fails_if_stripe_has_more_or_cannot_be_asked(shop):
    shop.use(5)
    shop.work()
    shop.stripe.usage.append(shop.stripe.usage[0])
    assert reconcile("--settle", 0, "--send-missing", expect=1) == [5, 10, 0, -5]

    shop.stripe.down = True
    assert "billed was not compared" in keepwell("billing", "reconcile", expect=1)


def test_an_event_that_stripe_refuses_holds_up_nothing(shop):
    shop.use(5)
    shop.stripe.fail(METER_EVENTS, 400)
    shop.work()
    shop.use(1)
    shop.work()

    assert reconcile("--settle", 0, expect=1) == [6, 1, 0, 5]


def test_an_old_customer_still_reconciles_after_old_totals_and_events_are_forgotten(shop):
    shop.use(5)
    shop.work()
    age(shop, days=200)

    tasks.forget_meter_events()
    Total.objects.filter(workspace_id=shop.id).delete()

    assert not shop.account.events.exists()
    assert reconcile() == [5, 5, 0, 0]
