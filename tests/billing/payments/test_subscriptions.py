"""Subscribing, changing plan, failing to pay, and leaving."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.core import mail
from django.utils import timezone

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.billing.metering.rollup import roll_up
from keepwell.billing.payments import reconciling, sync_pool
from tests.billing.payments.fake.server import METER_EVENTS
from tests.billing.payments.shop import SEARCHES, Shop
from tests.callers import Team, in_parallel

STORED = "keepwell_stored_memories"


def subjects():
    return [sent.subject.partition("billed: ")[2] for sent in mail.outbox]


def change(shop, plan, **options):
    return shop.owner.put("/billing/plan", {"plan": plan}, **options)


def test_paying_at_checkout_grants_the_plan_for_stripes_period(shop):
    url = shop.checkout()
    assert shop.billing.items() >= {"plan": "free", "status": "none"}.items()

    shop.stripe.pay_checkout(url)
    shop.hear()

    billing = shop.billing
    assert billing.items() >= {"plan": "pro", "status": "active"}.items()
    assert shop.owner.get("/usage")["period"] == {"start": billing["period_start"], "end": billing["period_end"]}
    assert shop.owner.post("/billing/portal")["url"] == shop.stripe.all("billing_portal.session")[0]["url"]


def test_what_cannot_be_done_is_named(shop):
    for plan in ("free", "gold"):
        assert "pro, scale" in shop.owner.post("/billing/checkout", {"plan": plan}, expect=400)["detail"]
    assert shop.owner.post("/billing/portal", expect=409)["code"] == "no_customer"
    assert shop.owner.post("/billing/cancel", expect=409)["code"] == "not_subscribed"
    shop.stripe.down = True
    assert shop.owner.post("/billing/checkout", {"plan": "pro"}, expect=503)["code"] == "stripe_unavailable"


def test_checkouts_that_are_lost_or_opened_together_make_one_customer_and_leave_one_page_open(shop):
    shop.stripe.fail("POST /v1/customers", "drop")
    shop.checkout(expect=503, headers={"Idempotency-Key": "k"})

    in_parallel(lambda key: shop.checkout(headers={"Idempotency-Key": key}), "klm")

    assert len(shop.stripe.all("customer")) == 1
    [page] = shop.stripe.all("checkout.session", status="open")
    shop.stripe.pay_checkout(page["url"])
    assert shop.owner.post("/billing/checkout", {"plan": "pro"}, expect=409)["code"] == "already_subscribed"


def test_a_second_subscription_is_cancelled_and_credited_without_billing_usage_twice(shop, subscription):
    shop.use(9)
    shop.work()

    second = shop.stripe.subscribe(shop.customer, [item["price"]["id"] for item in subscription["items"]["data"]])
    shop.hear()

    assert (subscription["status"], second["status"], second["credited"]) == ("active", "canceled", True)
    assert shop.invoiced == []


def test_an_upgrade_bills_usage_so_far_at_the_old_price_and_the_rest_at_the_new(shop, subscription):
    charges.charge(shop.owner.actor, {Meter.SEARCHES: 7})

    assert change(shop, "scale").items() >= {"plan": "scale", "next_plan": None}.items()

    shop.use(24)
    shop.hear()
    shop.stripe.end_period(subscription)
    assert shop.invoiced == [(7, 100), (24, 100)]
    assert {item["price"]["metadata"]["keepwell_plan"] for item in subscription["items"]["data"]} == {"scale"}


def test_an_upgrade_waits_until_stripe_has_counted_and_usage_meanwhile_goes_to_the_new_plan(shop, subscription):
    shop.use(7)
    shop.stripe.uncounted = True
    assert change(shop, "scale").items() >= {"plan": "pro", "next_plan": "scale"}.items()
    shop.use(2)
    shop.work()

    shop.stripe.catch_up()
    shop.work()
    shop.hear()

    shop.stripe.end_period(subscription)
    assert shop.invoiced == [(7, 100), (2, 0)]


def test_memories_that_are_stored_while_an_upgrade_waits_are_billed_once(shop):
    subscription = shop.stripe.pay_checkout(shop.checkout())
    for item in subscription["items"]["data"]:
        item["current_period_start"] -= 60  # or both periods could start in one second
    shop.set(tally_until=shop.account.tally_until - timedelta(seconds=60))
    shop.hear()
    shop.use(1)
    shop.stripe.uncounted = True
    change(shop, "scale")
    shop.owner.store("Rows.")

    shop.stripe.catch_up()
    before = shop.stripe.total(shop.customer, STORED)
    shop.work()
    roll_up(shop.id)
    shop.work()

    usage = shop.owner.get("/usage")
    assert usage["plan"]["name"] == "scale"
    assert shop.stripe.total(shop.customer, STORED) - before == usage["meters"]["stored_memories"] > 0
    assert not any(one.difference for one in reconciling.reconcile(shop.id, settle=timedelta()))


def test_an_upgrade_whose_reply_is_lost_happens_once(shop, subscription):
    shop.use(7)
    shop.stripe.fail("POST /v1/subscriptions", "drop")

    change(shop, "scale")
    shop.work()

    assert shop.billing.items() >= {"plan": "scale", "next_plan": None}.items()
    assert shop.invoiced == [(7, 100)]


def test_a_declined_upgrade_changes_nothing_and_its_rollback_does_not_forget_what_was_sent(shop, subscription):
    shop.use(7)
    shop.stripe.declined.add(shop.customer)

    assert change(shop, "scale", expect=402, headers={"Idempotency-Key": "k"})["code"] == "payment_failed"

    shop.use(1)
    shop.work()
    assert shop.billing.items() >= {"plan": "pro", "next_plan": None, "status": "active"}.items()
    assert shop.metered == 8


def test_a_downgrade_waits_for_the_end_of_the_period_and_can_be_withdrawn(shop):
    subscription = shop.subscribe("scale")
    change(shop, "pro")
    assert change(shop, "scale")["next_plan"] is None
    assert change(shop, "pro").items() >= {"plan": "scale", "next_plan": "pro"}.items()
    assert shop.account.change_at == shop.account.period_end - timedelta(hours=1)
    shop.use(24)

    shop.set(change_at=timezone.now())
    shop.work()

    assert shop.billing["plan"] == "pro"
    shop.use(6)
    shop.work()
    shop.stripe.end_period(subscription)
    assert shop.invoiced == [(24, 100), (6, 50)]


def test_a_failed_payment_has_a_grace_period_then_default_limits_until_it_is_paid(shop, subscription):
    shop.stripe.declined.add(shop.customer)
    shop.stripe.end_period(subscription)
    shop.hear()
    assert shop.billing.items() >= {"plan": "pro", "status": "past_due"}.items()
    assert timedelta(days=6) < shop.account.grace_until - timezone.now() <= timedelta(days=7)
    assert change(shop, "scale", expect=409)["code"] == "invoice_unpaid"

    for _ in range(2):
        shop.set(grace_until=timezone.now(), sync_at=timezone.now())
        shop.work()
    assert shop.billing.items() >= {"plan": "free", "subscribed_plan": "pro"}.items()

    shop.stripe.pay_arrears(subscription)
    shop.hear()
    assert shop.billing.items() >= {"plan": "pro", "grace_until": None}.items()
    assert subjects() == ["a payment failed", "the plan is suspended", "payment received"]


def test_a_subscription_whose_first_payment_is_outstanding_grants_nothing(shop):
    shop.stripe.pay_checkout(shop.checkout())["status"] = "incomplete"
    shop.hear()

    assert shop.billing.items() >= {"plan": "free", "status": "incomplete"}.items()


def test_a_cancelled_plan_lasts_its_period_and_the_workspace_can_subscribe_again(shop, subscription):
    cancelled = shop.owner.post("/billing/cancel")
    assert (cancelled["plan"], cancelled["cancel_at"]) == ("pro", cancelled["period_end"])
    assert change(shop, "scale", expect=409)["code"] == "subscription_ending"
    shop.use(6)
    shop.work()

    shop.stripe.end_period(subscription)
    shop.hear()

    assert shop.billing.items() >= {"plan": "free", "status": "none"}.items()
    assert (shop.invoiced, subjects()) == ([(6, 50)], ["the subscription has ended"])
    shop.subscribe("scale")
    assert (shop.billing["plan"], len(shop.stripe.all("customer"))) == ("scale", 1)


@pytest.mark.parametrize("in_portal", [False, True])
def test_a_cancellation_can_be_withdrawn(shop, subscription, in_portal):
    if in_portal:
        subscription["cancel_at"] = subscription["items"]["data"][0]["current_period_end"]
    else:
        shop.owner.post("/billing/cancel")

    assert shop.owner.post("/billing/resume")["cancel_at"] is subscription["cancel_at"] is None


@pytest.mark.parametrize("in_portal", [False, True])
def test_a_downgrade_waits_during_a_cancellation_and_happens_once_that_is_withdrawn(shop, in_portal):
    subscription = shop.subscribe("scale")
    change(shop, "pro")
    if in_portal:
        subscription["cancel_at"] = subscription["items"]["data"][0]["current_period_end"]
    else:
        shop.owner.post("/billing/cancel")
    shop.set(change_at=timezone.now())
    shop.work()
    assert shop.billing["plan"] == "scale"

    assert shop.owner.post("/billing/resume")["next_plan"] == "pro"
    shop.work()

    assert shop.billing["plan"] == "pro"


def test_cancelling_at_once_ends_the_plan_now_and_invoices_once_stripe_has_counted(shop, subscription):
    charges.charge(shop.owner.actor, {Meter.SEARCHES: 8})
    shop.stripe.uncounted = True

    cancelled = shop.owner.post("/billing/cancel", {"at_once": True})

    assert cancelled.items() >= {"plan": "free", "status": "cancelling"}.items()
    shop.stripe.catch_up()
    shop.work()
    assert (shop.billing["status"], subscription["status"], shop.invoiced) == ("none", "canceled", [(8, 150)])


def test_a_workspace_that_is_deleted_while_stripe_is_down_is_billed_and_cancelled_later(shop):
    shop = Shop(Team(uuid4().hex), shop.stripe)
    subscription = shop.subscribe()
    charges.charge(shop.owner.actor, {Meter.SEARCHES: 8})
    shop.stripe.down = True

    shop.owner.delete("/workspace", confirm=shop.team.workspace)
    shop.work()
    shop.stripe.down = False
    shop.stripe.fail(METER_EVENTS, "drop")
    shop.work()
    assert subscription["status"] == "active"
    shop.work()

    assert (subscription["status"], shop.stripe.invoiced(shop.customer, SEARCHES)) == ("canceled", [(8, 150)])
    assert shop.id not in sync_pool.due()
    late = shop.stripe.subscribe(shop.customer, [item["price"]["id"] for item in subscription["items"]["data"]])
    shop.hear()
    assert late["status"] == "canceled"
