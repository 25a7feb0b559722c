"""Stripe's webhooks: forged, late, repeated, out of order and missed."""

from datetime import timedelta
from random import Random

from django.core import mail
from django.db import connection
from django.test import Client
from django.utils import timezone

from keepwell.billing.payments import subscriptions, sync_pool
from keepwell.billing.payments.models import MeterEvent
from tests.billing.payments.fake.server import signature
from tests.billing.payments.shop import post_webhook


def test_only_a_fresh_signature_of_the_same_body_is_taken(shop, settings):
    shop.stripe.pay_checkout(shop.checkout())
    body, good = next(shop.stripe.take_webhooks())

    for wrong in ("", "t=x", "t=1,v1=é", signature(body, "whsec_other"), signature(body, age=301), signature(b"{}")):
        assert post_webhook(body, wrong).json()["code"] == "bad_signature"
    for odd, status in [(b"\xff", 400), (b"{", 400), (b" " * (2**20 + 1), 413), (b"[]", 200), (b'{"data": 1}', 200)]:
        assert post_webhook(odd, signature(odd)).status_code == status
    assert Client().get("/stripe/webhook").status_code == 405
    assert shop.id not in sync_pool.due()

    assert post_webhook(body, good).status_code == 200
    assert shop.id in sync_pool.due()
    settings.STRIPE_WEBHOOK_SECRET = " "
    assert post_webhook(body, signature(body, "")).status_code == 503


def test_events_of_one_second_in_any_order_and_twice_leave_what_stripe_now_holds(shop, subscription):
    shop.stripe.declined.add(shop.customer)
    shop.stripe.end_period(subscription)
    shop.stripe.cancel_subscription(subscription["id"])
    webhooks = list(shop.stripe.take_webhooks()) * 2
    Random(1).shuffle(webhooks)

    for webhook in webhooks:
        assert post_webhook(*webhook).status_code == 200
        shop.work()
        assert shop.billing.items() >= {"plan": "free", "status": "none"}.items()

    assert len(mail.outbox) == 1


def test_an_event_that_comes_while_stripe_is_being_read_is_not_lost(shop, subscription):
    def cancel_meanwhile():
        shop.stripe.cancel_subscription(subscription["id"])
        post_webhook(*next(shop.stripe.take_webhooks()))
        connection.close()  # this is a thread of the fake, and would keep it for good

    shop.stripe.fail("GET /v1/subscriptions", cancel_meanwhile)
    shop.set(sync_at=timezone.now())
    shop.work()
    assert shop.billing["plan"] == "pro"

    shop.work()

    assert shop.billing["plan"] == "free"


def test_a_missed_webhook_is_healed_by_the_next_reading(shop):
    subscription = shop.stripe.pay_checkout(shop.checkout())
    assert shop.account.sync_at <= timezone.now() + timedelta(minutes=1)

    shop.set(sync_at=timezone.now())
    shop.work()

    assert shop.account.subscription_id == subscription["id"]
    assert timezone.now() < shop.account.sync_at <= timezone.now() + timedelta(minutes=15)


def test_someone_who_is_back_from_checkout_need_not_wait_for_the_webhook(shop):
    shop.stripe.pay_checkout(shop.checkout())

    assert subscriptions.refresh(shop.owner.actor).plan == "pro"


def test_an_error_report_marks_the_event_and_is_sent_again_if_it_could_not_be_read(shop, subscription, caplog):
    shop.stripe.unknown.add(shop.customer)
    shop.use(4)
    shop.work()
    [report] = shop.stripe.take_webhooks()
    shop.stripe.fail("GET /v2/core/events", 503)

    assert [post_webhook(*report).status_code for _ in range(3)] == [503, 200, 200]

    assert shop.account.events.get().state == MeterEvent.State.REJECTED
    assert "meter_event_customer_not_found" in caplog.text


def test_a_customer_who_is_deleted_in_stripe_loses_the_plan_and_can_start_again(shop, subscription):
    first = shop.customer
    shop.stripe.delete_customer(first)
    shop.hear()
    assert shop.billing.items() >= {"plan": "free", "has_portal": False}.items()

    shop.subscribe()

    assert (shop.billing["plan"], shop.customer != first) == ("pro", True)
