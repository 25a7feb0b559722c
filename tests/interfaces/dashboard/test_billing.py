"""Buying, changing and ending a plan in the dashboard, against the fake Stripe."""

from decimal import Decimal

import pytest
from django.utils import timezone

from keepwell.interfaces.dashboard.templatetags.dashboard import money
from tests.interfaces.dashboard.visitors import Visitor, text_of


@pytest.fixture
def owner(shop):
    return Visitor(shop.team)


def shown(owner, name="billing"):
    return text_of(owner.open(name).main)


def current(page):
    return page.select_one(".plan.current h2").text


def test_checkout_is_reached_with_no_redirect_and_coming_back_shows_the_plan_before_any_webhook(owner, shop, settings):
    page = owner.open("billing")
    assert [plan.h2.text for plan in page.select(".plan")] == ["Free", "Pro", "Scale"]
    assert "5 writes then $0.50 each" in text_of(page)
    assert page.select_one(".sidebar [aria-current]").text == "Billing"

    response = owner.client.post(owner.url("choose_plan"), {"plan": "pro"})

    [session] = shop.stripe.all("checkout.session")
    assert (response.status_code, response["HX-Redirect"]) == (200, session["url"])
    assert f'content="0; url={session["url"]}"' in response.text
    shop.stripe.pay_checkout(session["url"])
    assert current(owner.open("billing")) == "Free"
    owner.client.get(session["success_url"].removeprefix(settings.PUBLIC_URL))
    assert current(owner.open("billing")) == "Pro"
    portal = owner.client.post(owner.url("open_portal"))["HX-Redirect"]
    assert portal == shop.stripe.all("billing_portal.session")[0]["url"]


def test_an_upgrade_starts_now_and_a_downgrade_waits_and_can_be_withdrawn(owner, subscription):
    assert "Change to Scale, at $100 a month? It starts now" in text_of(owner.send("choose_plan", plan="scale"))
    owner.send("choose_plan", plan="scale", confirmed="yes")
    assert "when the paid period ends" in text_of(owner.send("choose_plan", plan="pro"))

    owner.send("choose_plan", plan="pro", confirmed="yes")

    assert current(owner.open("billing")) == "Scale"
    assert "The plan changes to Pro on" in shown(owner)
    owner.send("choose_plan", plan="scale")
    assert "The plan changes" not in shown(owner)


def test_cancelling_can_be_withdrawn_or_take_effect_at_once(owner, subscription):
    owner.send("cancel_subscription", confirmed="yes")
    assert "The subscription ends on" in shown(owner)
    owner.send("resume_subscription")
    assert "The subscription ends on" not in shown(owner)

    owner.send("cancel_subscription", confirmed="yes", at_once="true")

    assert current(owner.open("billing")) == "Free"


def test_a_failed_payment_shows_the_grace_period_and_then_its_end(owner, shop, subscription):
    shop.stripe.declined.add(shop.customer)
    assert "card was declined" in text_of(owner.send("choose_plan", plan="scale", confirmed="yes", expect=402))
    shop.stripe.end_period(subscription)
    shop.hear()
    assert "A payment failed. Pay the open invoice by" in shown(owner)

    shop.set(grace_until=timezone.now(), sync_at=timezone.now())
    shop.work()

    assert "An invoice is unpaid, so the limits of Free apply" in shown(owner)


def test_usage_stands_against_the_plan_and_the_cap(owner, shop):
    shop.use(3)
    assert "Searches 3 3 of 3 Limit reached" in shown(owner, "usage")
    shop.subscribe()
    shop.use(8)

    owner.send("cap_spending", amount="0")

    assert owner.open("billing").select_one("[name=amount]")["value"] == "0"
    assert "Overage so far: $1.50, capped at $0." in shown(owner, "usage")
    assert "8 of 5 included $1.50 of overage" in shown(owner, "usage")
    owner.send("cap_spending", amount="")
    assert shop.owner.get("/usage")["spending_cap"] is None


def test_bad_input_and_an_outage_are_explained(owner, shop, subscription):
    for amount in ("-1", "1.234", "NaN", "1e30"):
        assert "amount:" in text_of(owner.send("cap_spending", amount=amount, expect=400))
    for plan in ("free", "gold"):
        assert "plan:" in text_of(owner.send("choose_plan", plan=plan, expect=400))
    shop.stripe.down = True

    assert "Stripe does not answer" in text_of(owner.send("open_portal", expect=503))
    assert "may be out of date" in owner.client.get(owner.url("billing"), {"returned": "true"}, follow=True).text


@pytest.mark.parametrize(
    ("amount", "currency", "spelt"),
    [(0, "usd", "$0"), (1200, "eur", "€1,200"), (0.2, "usd", "$0.20"), (Decimal("0.00125"), "chf", "0.00125 CHF")],
)
def test_money_has_the_places_that_it_needs(amount, currency, spelt):
    assert money(amount, currency) == spelt
