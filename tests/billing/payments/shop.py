"""Small plans, and a workspace that buys them from the fake."""

import yaml
from django.test import Client

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.billing.metering.rollup import roll_up
from keepwell.billing.payments import sync_pool
from keepwell.billing.payments.models import Account
from keepwell.workspaces.accounts import members, people
from keepwell.workspaces.accounts.models import Membership

SEARCHES = "keepwell_searches"


def write_plans(file, *, pro_price=10, currency="usd"):
    """Writes and searches: `free` stops at 3, `pro` charges 0.50 past 5, and `scale` 0.25 past 20."""

    def plan(title, price, **scarce):
        meters = {meter.value: {"included": 10**6, "limit": "hard"} for meter in Meter}
        return {"title": title, "price": price, "currency": currency, "meters": meters | dict.fromkeys(both, scarce)}

    both = ("writes", "searches")
    plans = {
        "free": plan("Free", 0, included=3, limit="hard"),
        "pro": plan("Pro", pro_price, included=5, limit="soft", overage_price=0.5),
        "scale": plan("Scale", 100, included=20, limit="soft", overage_price=250, per=1000),
    }
    file.write_text(yaml.safe_dump({"default": "free", "plans": plans}))
    return str(file)


def post_webhook(body, signature):
    return Client().post("/stripe/webhook", body, "application/json", headers={"Stripe-Signature": signature})


class Shop:
    def __init__(self, team, stripe):
        self.team = team
        self.stripe = stripe
        self.id = team.project.workspace_id
        self.owner = team.key("owner")
        Membership.objects.filter(workspace_id=self.id).delete()
        members.add(members.operator_in(self.id), people.ensure("payer@example.com"), "owner")

    @property
    def account(self):
        return Account.objects.get(pk=self.id)

    @property
    def customer(self):
        return self.account.customer_id

    @property
    def billing(self):
        return self.owner.get("/billing")

    @property
    def metered(self):
        return self.stripe.total(self.customer, SEARCHES)

    @property
    def invoiced(self):
        return self.stripe.invoiced(self.customer, SEARCHES)

    def checkout(self, plan="pro", **options):
        return self.owner.post("/billing/checkout", {"plan": plan}, **options).get("url")

    def subscribe(self, plan="pro"):
        subscription = self.stripe.pay_checkout(self.checkout(plan))
        self.hear()
        return subscription

    def use(self, searches):
        charges.charge(self.owner.actor, {Meter.SEARCHES: searches})
        roll_up(self.id)

    def set(self, **fields):
        Account.objects.filter(pk=self.id).update(**fields)

    def work(self):
        """What the worker does once any pause is over."""
        self.set(retry_at=None)
        if self.id in sync_pool.due():
            sync_pool.sync_account(self.id)

    def hear(self):
        for webhook in self.stripe.take_webhooks():
            assert post_webhook(*webhook).status_code == 200
        self.work()
