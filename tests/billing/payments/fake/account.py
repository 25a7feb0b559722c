"""What a Stripe account holds, what its API does to that, and what customers and time do."""

import re
import time
from decimal import Decimal
from uuid import uuid4

from tests.billing.payments.fake.forms import Refused, require

DAY = 86_400
MONTH = 30 * DAY
ROUTES = []
PAGE = "limit starting_after"


def route(where, known=""):
    def register(handler):
        ROUTES.append((re.compile(where.replace("{}", "([^/]+)")), known, handler))
        return handler

    return register


def now():
    return int(time.time())


def page(url, rows, limit=10, starting_after=None):
    require(1 <= int(limit) <= 100, "Invalid limit")
    rows = rows[::-1]
    rows = rows[[row["id"] for row in rows].index(starting_after) + 1 :] if starting_after else rows
    return {"object": "list", "url": url, "data": rows[: int(limit)], "has_more": len(rows) > int(limit)}


class Account:
    def __init__(self):
        self.objects = {}
        self.usage = []
        self.backlog = []
        self.identifiers = set()
        self.events = []
        """Those that have yet to be delivered."""
        self.lines = []
        """All that was invoiced."""
        self.declined = set()
        """Customers whose cards fail."""
        self.uncounted = False
        """While this is set, the meters take events and do not count them yet."""
        self.unknown = set()
        """Customers whom the meters fail to find."""

    def add(self, kind, prefix, **fields):
        made = {"id": f"{prefix}_{uuid4().hex[:14]}", "object": kind, "created": now(), "metadata": {}, **fields}
        self.objects[made["id"]] = made
        return made

    def all(self, kind, **equal):
        return [one for one in self.objects.values() if one["object"] == kind and equal.items() <= one.items()]

    def one(self, kind, name, *, status=404):
        found = [one for one in self.all(kind, id=name) if not one.get("deleted")]
        require(found, f"No such {kind}: '{name}'", status=status, code="resource_missing")
        return found[0]

    def emit(self, kind, subject):
        self.events.append(self.add("event", "evt", type=kind, data={"object": dict(subject)}))

    @route("POST /v1/products", "id name!")
    def create_product(self, **fields):
        require(fields.get("id") not in self.objects, "Product already exists.", code="resource_already_exists")
        return self.add("product", "prod", active=True, **fields)

    @route("GET /v1/products", PAGE)
    def list_products(self, **paging):
        return page("/v1/products", self.all("product"), **paging)

    @route("POST /v1/products/{}", "name")
    def update_product(self, name_, **fields):
        self.one("product", name_).update(fields)
        return self.objects[name_]

    @route(
        "POST /v1/prices",
        "product! currency! lookup_key transfer_lookup_key metadata.* unit_amount unit_amount_decimal "
        "billing_scheme tiers_mode "
        "recurring.interval! recurring.usage_type recurring.meter tiers.#.up_to tiers.#.unit_amount_decimal",
    )
    def create_price(self, *, transfer_lookup_key=False, **fields):
        self.one("product", fields["product"], status=400)
        if fields["recurring"].setdefault("usage_type", "licensed") == "metered":
            self.one("billing.meter", fields["recurring"].get("meter"), status=400)
        if fields.get("billing_scheme") == "tiered":
            bounds = [tier["up_to"] for tier in fields["tiers"]]
            require(fields.get("tiers_mode") and len(bounds) > 1 and bounds[-1] == "inf", "Invalid tiers")
            require(all(int(bound) > 0 for bound in bounds[:-1]), "Invalid up_to")
            for tier in fields["tiers"]:
                require(re.fullmatch(r"\d+(\.\d{1,12})?", tier["unit_amount_decimal"]), "Invalid decimal")
        else:
            require(("unit_amount" in fields) != ("unit_amount_decimal" in fields), "Give one amount.")
            require(fields.get("unit_amount", "0").isdecimal(), "Invalid integer")
            require(re.fullmatch(r"\d+(\.\d{1,12})?", fields.get("unit_amount_decimal", "0")), "Invalid decimal")
        for holder in self.all("price", lookup_key=fields.get("lookup_key", "")):
            require(transfer_lookup_key, f"A price ({holder['id']}) already uses that lookup key.")
            holder["lookup_key"] = None
        return self.add("price", "price", active=True, **fields)

    @route("GET /v1/prices", f"{PAGE} lookup_keys.# active")
    def list_prices(self, lookup_keys, active=True, **paging):
        require(len(lookup_keys) <= 10, "You can specify up to 10 lookup_keys.")
        found = [price for price in self.all("price", active=active) if price["lookup_key"] in lookup_keys]
        return page("/v1/prices", found, **paging)

    @route("POST /v1/billing/meters", "display_name! event_name! default_aggregation.formula!")
    def create_meter(self, **fields):
        require(not self.all("billing.meter", event_name=fields["event_name"]), "An active meter has that event name.")
        require(fields["default_aggregation"]["formula"] == "sum", "This fake only sums.")
        return self.add("billing.meter", "mtr", status="active", **fields)

    @route("GET /v1/billing/meters", f"{PAGE} status")
    def list_meters(self, status, **paging):
        return page("/v1/billing/meters", self.all("billing.meter", status=status), **paging)

    @route("POST /v1/billing/meter_events", "event_name! identifier timestamp payload.*")
    def record(self, event_name, payload, identifier, timestamp):
        meters = self.all("billing.meter", event_name=event_name)
        require(meters, f"No active meter was found for event_name {event_name}.")
        require(int(timestamp) >= now() - 35 * DAY, "The timestamp is too old.", code="timestamp_too_far_in_past")
        require(int(timestamp) <= now() + 300, "The timestamp is in the future.", code="timestamp_in_future")
        require(identifier not in self.identifiers, f"An event already exists with identifier {identifier}.")
        self.identifiers.add(identifier)
        customer = payload["stripe_customer_id"]
        event = {"event_name": event_name, "identifier": identifier, "timestamp": int(timestamp)}
        if customer in self.unknown or self.objects.get(customer, {"deleted": True}).get("deleted"):
            self._report_error(meters[0], identifier, "meter_event_customer_not_found")
        elif not payload["value"].isdecimal():
            self._report_error(meters[0], identifier, "meter_event_invalid_value")
        else:
            value = int(payload["value"])
            (self.backlog if self.uncounted else self.usage).append(
                {**event, "customer": customer, "meter": meters[0]["id"], "value": value}
            )
        return {"object": "billing.meter_event", "payload": payload, **event}

    def _report_error(self, meter, identifier, code):
        sample = {"error_message": code, "request": {"identifier": identifier}}
        reason = {"error_count": 1, "error_types": [{"code": code, "error_count": 1, "sample_errors": [sample]}]}
        related = {"id": meter["id"], "type": "billing.meter", "url": f"/v1/billing/meters/{meter['id']}"}
        fields = {"type": "v1.billing.meter.error_report_triggered", "related_object": related, "livemode": False}
        event = self.add("v2.core.event", "evt", **fields)
        self.events.append(dict(event))  # thin: the data must be fetched
        event["data"] = {"developer_message_summary": "There is 1 invalid event", "reason": reason}

    @route("GET /v2/core/events/{}")
    def get_event(self, name):
        return self.one("v2.core.event", name)

    @route("GET /v1/billing/meters/{}/event_summaries", f"{PAGE} customer! start_time! end_time!")
    def summarise(self, meter, customer, start_time, end_time, **paging):
        start = int(start_time)
        end = int(end_time)
        require(start % 60 == end % 60 == 0 and start < end, "Times must be aligned with minute boundaries.")
        self.one("customer", customer, status=400)
        total = self._aggregate(self.one("billing.meter", meter)["id"], customer, start, end)
        summary = {"id": "mtrusg_1", "object": "billing.meter_event_summary", "aggregated_value": float(total)}
        return page(f"/v1/billing/meters/{meter}/event_summaries", [summary] if total else [], **paging)

    def _aggregate(self, meter, customer, start, end):
        own = [one for one in self.usage if (one["meter"], one["customer"]) == (meter, customer)]
        return sum(one["value"] for one in own if start <= one["timestamp"] < end)

    @route("POST /v1/customers", "name email metadata.*")
    def create_customer(self, **fields):
        return self.add("customer", "cus", **fields)

    @route("GET /v1/customers/{}")
    def get_customer(self, name):
        return self.objects[name] if self.all("customer", id=name, deleted=True) else self.one("customer", name)

    @route(
        "POST /v1/billing_portal/configurations",
        "metadata.* features.invoice_history.enabled features.payment_method_update.enabled "
        "features.customer_update.enabled features.customer_update.allowed_updates.# "
        "features.subscription_cancel.enabled features.subscription_cancel.mode features.subscription_update.enabled",
    )
    def create_configuration(self, **fields):
        return self.add("billing_portal.configuration", "bpc", active=True, **fields)

    @route("GET /v1/billing_portal/configurations", f"{PAGE} active")
    def list_configurations(self, active, **paging):
        found = self.all("billing_portal.configuration", active=active)
        return page("/v1/billing_portal/configurations", found, **paging)

    @route("POST /v1/billing_portal/sessions", "customer! configuration! return_url")
    def create_portal(self, **fields):
        self.one("customer", fields["customer"], status=400)
        self.one("billing_portal.configuration", fields["configuration"], status=400)
        return self.add("billing_portal.session", "bps", url=f"http://127.0.0.1/portal/{uuid4().hex}", **fields)

    @route(
        "POST /v1/checkout/sessions",
        "mode! customer! success_url! cancel_url client_reference_id metadata.* line_items.#.price! "
        "line_items.#.quantity subscription_data.billing_mode.type",
    )
    def create_checkout(self, **fields):
        self.one("customer", fields["customer"], status=400)
        require(fields["mode"] == "subscription", "Recurring prices need subscription mode.")
        for line in fields["line_items"]:
            metered = self.one("price", line["price"], status=400)["recurring"]["usage_type"] == "metered"
            require(metered != ("quantity" in line), "Quantity is required, except where usage_type is metered.")
        session = self.add("checkout.session", "cs", status="open", **fields)
        session["url"] = f"http://127.0.0.1/pay/{session['id']}"
        return session

    @route("GET /v1/checkout/sessions", f"{PAGE} customer status")
    def list_checkouts(self, customer, status, **paging):
        return page("/v1/checkout/sessions", self.all("checkout.session", customer=customer, status=status), **paging)

    @route("POST /v1/checkout/sessions/{}/expire")
    def expire_checkout(self, name):
        session = self.one("checkout.session", name)
        require(session["status"] == "open", "Only Checkout Sessions with a status of open can be expired.")
        session["status"] = "expired"
        return session

    @route("GET /v1/subscriptions", f"{PAGE} customer status")
    def list_subscriptions(self, customer, status=None, **paging):
        self.one("customer", customer, status=400)
        found = self.all("subscription", customer=customer)
        return page("/v1/subscriptions", [s for s in found if status == "all" or s["status"] != "canceled"], **paging)

    @route(
        "POST /v1/subscriptions/{}",
        "cancel_at cancel_at_period_end proration_behavior payment_behavior billing_cycle_anchor.type "
        "items.#.id items.#.deleted items.#.price items.#.quantity",
    )
    def update_subscription(self, name, items=(), proration_behavior="create_prorations", **changes):
        subscription = self.one("subscription", name)
        require(subscription["status"] != "canceled", "A canceled subscription can only update its metadata.")
        held = {item["id"]: item for item in subscription["items"]["data"]}
        require(all(item["id"] in held for item in items if "id" in item), "No such subscription item.")
        removed = [held.pop(item["id"]) for item in items if item.get("deleted")]
        added = [self._item(item["price"]) for item in items if "id" not in item]
        prices = [item["price"]["id"] for item in [*held.values(), *added]]
        require(len(set(prices)) == len(prices), "Cannot add multiple subscription items with the same price.")
        declined = subscription["customer"] in self.declined
        if items and declined and changes.get("payment_behavior") == "error_if_incomplete":
            raise Refused("Your card was declined.", status=402, kind="card_error", code="card_declined")
        if proration_behavior != "none":
            self._bill_usage(subscription, removed)
        if items:
            require(changes.get("billing_cycle_anchor") == {"type": "now"}, "This fake only starts a new period.")
            subscription["items"] = page("/v1/subscription_items", [*held.values(), *added], 100)
            self._start_period(subscription)
        if changes.get("cancel_at") == "":
            subscription["cancel_at"] = None
        if "cancel_at_period_end" in changes:
            ending = changes["cancel_at_period_end"]
            end = subscription["items"]["data"][0]["current_period_end"]
            subscription.update(cancel_at_period_end=ending, cancel_at=end if ending else None)
        self.emit("customer.subscription.updated", subscription)
        return subscription

    @route("DELETE /v1/subscriptions/{}", "invoice_now prorate")
    def cancel_subscription(self, name, invoice_now=False, prorate=False):
        subscription = self.one("subscription", name)
        require(subscription["status"] != "canceled", f"No such subscription: '{name}'", status=404)
        if invoice_now:
            self._bill_usage(subscription, subscription["items"]["data"])
        subscription.update(status="canceled", ended_at=now(), credited=prorate)
        self.emit("customer.subscription.deleted", subscription)
        return subscription

    def _item(self, price):
        return self.add("subscription_item", "si", price=self.one("price", price, status=400))

    def _start_period(self, subscription):
        for item in subscription["items"]["data"]:
            item.update(current_period_start=now(), current_period_end=now() + MONTH)
        failed = subscription["customer"] in self.declined
        subscription["status"] = "past_due" if failed else "active"
        self.emit("invoice.payment_failed" if failed else "invoice.paid", {"customer": subscription["customer"]})

    def _bill_usage(self, subscription, items):
        """Of what has arrived by now, what is dated within the item's period. An event is invoiced at most once."""
        for item in items:
            price = item["price"]
            customer = subscription["customer"]
            if meter := price["recurring"].get("meter"):
                due = [
                    one
                    for one in self.usage
                    if (one["meter"], one["customer"]) == (meter, customer)
                    and item["current_period_start"] <= one["timestamp"] <= now()
                    and not one.get("invoiced")
                ]
                for one in due:
                    one["invoiced"] = True
                quantity = sum(one["value"] for one in due)
                line = {"customer": customer, "event_name": self.objects[meter]["event_name"], "quantity": quantity}
                self.lines.append({**line, "cents": _cost(price, quantity)})

    def pay_checkout(self, url):
        session = self.one("checkout.session", url.rpartition("/")[2])
        assert session["status"] == "open", f"The customer finds the page {session['status']}."
        subscription = self.subscribe(session["customer"], [line["price"] for line in session["line_items"]])
        session.update(status="complete", subscription=subscription["id"])
        self.emit("checkout.session.completed", session)
        return subscription

    def subscribe(self, customer, prices):
        items = page("/v1/subscription_items", [self._item(price) for price in prices], 100)
        fields = {"cancel_at_period_end": False, "cancel_at": None, "ended_at": None, "start_date": now()}
        subscription = self.add("subscription", "sub", customer=customer, items=items, status="incomplete", **fields)
        self.emit("customer.subscription.created", subscription)
        self._start_period(subscription)
        self.emit("customer.subscription.updated", subscription)
        return subscription

    def end_period(self, subscription):
        if subscription["cancel_at_period_end"]:
            self.cancel_subscription(subscription["id"], invoice_now=True)
        else:
            self._bill_usage(subscription, subscription["items"]["data"])
            self._start_period(subscription)
            self.emit("customer.subscription.updated", subscription)

    def catch_up(self):
        self.usage = self.usage + self.backlog
        self.backlog = []
        self.uncounted = False

    def pay_arrears(self, subscription):
        self.declined.discard(subscription["customer"])
        subscription["status"] = "active"
        self.emit("invoice.paid", {"customer": subscription["customer"]})

    def delete_customer(self, customer):
        for subscription in self.all("subscription", customer=customer, status="active"):
            self.cancel_subscription(subscription["id"])
        self.objects[customer] = {"id": customer, "object": "customer", "deleted": True}
        self.emit("customer.deleted", self.objects[customer])

    def total(self, customer, event_name):
        [meter] = self.all("billing.meter", event_name=event_name)
        return self._aggregate(meter["id"], customer, 0, now() + DAY)

    def invoiced(self, customer, event_name):
        """The quantity and the cents of each invoice's line for a meter."""
        own = [line for line in self.lines if (line["customer"], line["event_name"]) == (customer, event_name)]
        return [(line["quantity"], line["cents"]) for line in own]


def _cost(price, quantity):
    cents = Decimal()
    below = 0
    for tier in price.get("tiers") or [{"up_to": "inf", "unit_amount_decimal": price["unit_amount_decimal"]}]:
        top = quantity if tier["up_to"] == "inf" else min(quantity, int(tier["up_to"]))
        cents = cents + (top - below) * Decimal(tier["unit_amount_decimal"])
        below = top
    return cents
