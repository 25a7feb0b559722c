"""`keepwell billing setup`, and a server that has no Stripe key."""

import subprocess
import sys

from tests.billing.payments.shop import post_webhook, write_plans
from tests.commands import keepwell


def price(stripe, lookup_key):
    [found] = stripe.all("price", lookup_key=lookup_key)
    return found


def test_setup_makes_what_the_plans_need_and_then_changes_nothing(stripe):
    assert "Created the price keepwell.pro.fee." in keepwell("billing", "setup")

    assert [len(stripe.all(kind)) for kind in ("billing.meter", "product", "price")] == [6, 4, 6]
    assert price(stripe, "keepwell.pro.fee")["unit_amount"] == "1000"
    assert price(stripe, "keepwell.scale.searches")["tiers"] == [
        {"up_to": "20", "unit_amount_decimal": "0"},
        {"up_to": "inf", "unit_amount_decimal": "25"},
    ]
    stripe.calls.clear()
    assert keepwell("billing", "setup") == "Stripe matches the plans.\n"
    assert all(call.startswith("GET") for call in stripe.calls)


def test_a_setup_of_the_shipped_plans_that_is_cut_off_is_finished_by_the_next(stripe, settings):
    settings.PLANS_FILE = ""
    stripe.fail("POST /v1/prices", "drop")

    assert "does not answer" in keepwell("billing", "setup", expect=1)
    keepwell("billing", "setup")

    assert len(stripe.all("price")) == 14
    assert price(stripe, "keepwell.scale.llm_tokens")["tiers"][1]["unit_amount_decimal"] == "0.00015"


def test_a_changed_price_is_not_sold_before_setup_and_leaves_subscribers_alone(shop, subscription, settings, tmp_path):
    old = price(shop.stripe, "keepwell.pro.fee")
    settings.PLANS_FILE = write_plans(tmp_path / "dearer.yaml", pro_price=12.5)
    assert shop.owner.post("/billing/checkout", {"plan": "pro"}, expect=503)["code"] == "billing_not_set_up"

    assert keepwell("billing", "setup").splitlines()[:-1] == ["Replaced the price keepwell.pro.fee."]

    assert price(shop.stripe, "keepwell.pro.fee")["unit_amount"] == "1250"
    shop.stripe.end_period(subscription)
    shop.hear()
    assert old in [item["price"] for item in subscription["items"]["data"]]
    assert shop.billing["plan"] == "pro"


def test_yen_have_no_cents(stripe, settings, tmp_path):
    settings.PLANS_FILE = write_plans(tmp_path / "split.yaml", currency="JPY", pro_price=10.5)
    assert "must be whole" in keepwell("billing", "setup", expect=1)

    settings.PLANS_FILE = write_plans(tmp_path / "yen.yaml", currency="JPY")
    keepwell("billing", "setup")

    assert price(stripe, "keepwell.pro.fee")["unit_amount"] == "10"


def test_a_wrong_key_is_named_and_not_shown(stripe, settings):
    settings.STRIPE_SECRET_KEY = "sk_test_wrong"

    assert keepwell("billing", "setup", expect=1) == "Stripe does not accept KEEPWELL_STRIPE_SECRET_KEY.\n"


def test_without_a_key_everything_says_that_billing_is_off(team):
    assert team.key("owner").get("/billing", expect=404)["code"] == "billing_off"
    assert post_webhook(b"{}", "").json()["code"] == "billing_off"
    for command in ("setup", "reconcile"):
        assert "Billing is off" in keepwell("billing", command, expect=1)


def test_neither_the_routes_nor_the_tasks_import_the_sdk():
    modules = "keepwell.interfaces.api.routes.billing, keepwell.billing.payments.urls, keepwell.billing.payments.tasks"
    script = f"import django, sys; django.setup(); import {modules}; sys.exit('stripe' in sys.modules)"

    assert subprocess.run([sys.executable, "-P", "-c", script]).returncode == 0
