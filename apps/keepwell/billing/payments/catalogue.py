"""Creates and finds the Stripe products, prices and meters that match the plans, and the portal's configuration."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, cast

from keepwell.billing.metering.plans import Meter, Plan, all_plans
from keepwell.billing.payments.gateway import Refused, stripe_client
from keepwell.core.errors import Invalid

if TYPE_CHECKING:
    from stripe import Price, StripeClient

PLAN_METADATA_KEY = "keepwell_plan"
_TERMS_METADATA_KEY = "keepwell_terms"
_PORTAL_METADATA_KEY = "keepwell_portal"
_NOT_SET_UP = "Stripe does not match the plans; the operator must run `keepwell billing setup`."
_WITHOUT_DECIMALS = "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf"
_DECIMALS = dict.fromkeys(_WITHOUT_DECIMALS.split(), 0) | dict.fromkeys(["bhd", "jod", "kwd", "omr", "tnd"], 3)


@dataclass(frozen=True)
class Charge:
    """A price that a plan needs: its monthly fee, or one meter's overage."""

    plan: str
    meter: Meter | None
    product_name: str
    terms: dict[str, Any]

    @property
    def product(self) -> str:
        return f"keepwell_meter_{self.meter}" if self.meter else f"keepwell_plan_{self.plan}"

    @property
    def lookup_key(self) -> str:
        return f"keepwell.{self.plan}.{self.meter or 'fee'}"

    @property
    def metadata(self) -> dict[str, str]:
        return {
            PLAN_METADATA_KEY: self.plan,
            _TERMS_METADATA_KEY: hashlib.sha256(json.dumps(self.terms).encode()).hexdigest(),
        }


def event_name(meter: str) -> str:
    return f"keepwell_{meter}"


def for_sale() -> dict[str, Plan]:
    return {name: plan for name, plan in all_plans().items() if plan.paid}


def set_up() -> Iterator[str]:
    """Creates what Stripe lacks, and yields a sentence for each change. Old prices stay for their subscribers."""
    wanted = [_charges(plan) for plan in for_sale().values()]
    with stripe_client() as client:
        meters = _meters(client)
        for meter in Meter:
            if meter not in meters:
                name = event_name(meter)
                title = f"Keepwell {meter.words}"
                meters[meter] = client.v1.billing.meters.create(
                    {"event_name": name, "display_name": title, "default_aggregation": {"formula": "sum"}}
                ).id
                yield f"Created the meter {name}."
        yield from _set_up_products(client, {one.product: one.product_name for own in wanted for one in own})
        for charges in wanted:
            prices = _prices(client, charges)
            for charge in charges:
                if not _is_current(prices, charge, meters):
                    _create_price(client, charge, meters)
                    yield f"{'Replaced' if charge.lookup_key in prices else 'Created'} the price {charge.lookup_key}."
        if _portal(client) is None:
            _create_portal(client)
            yield "Created the portal's configuration."


def items_of(client: "StripeClient", plan: Plan) -> list[Any]:
    """Returns the line items of a subscription to the plan. Raises if Stripe's prices differ from the plan's."""
    charges = _charges(plan)
    prices = _prices(client, charges)
    meters = meter_ids(client)
    if not all(_is_current(prices, charge, meters) for charge in charges):
        raise Refused(_NOT_SET_UP, code="billing_not_set_up")
    return [{"price": prices[one.lookup_key].id, **({} if one.meter else {"quantity": 1})} for one in charges]


def meter_ids(client: "StripeClient") -> dict[Meter, str]:
    meters = _meters(client)
    if len(meters) < len(Meter):
        raise Refused(_NOT_SET_UP, code="billing_not_set_up")
    return meters


def portal_id(client: "StripeClient") -> str:
    if (found := _portal(client)) is None:
        raise Refused(_NOT_SET_UP, code="billing_not_set_up")
    return found


def _charges(plan: Plan) -> list[Charge]:
    def minor_units(amount: Decimal) -> str:
        return f"{amount.scaleb(_DECIMALS.get(plan.currency, 2)).normalize():f}"

    if not minor_units(plan.price).isdecimal():
        raise Invalid(f"The price of the plan {plan.name} must be whole, since {plan.currency} has no smaller unit.")
    fee = {"currency": plan.currency, "unit_amount": int(minor_units(plan.price))}
    charges = [Charge(plan.name, None, f"Keepwell {plan.title}", fee)]
    for meter in Meter:
        quota = plan.meters[meter]
        if quota.overage_price:
            each = {"unit_amount_decimal": minor_units(quota.unit_price)}
            tiers = [{"up_to": quota.included, "unit_amount_decimal": "0"}, {"up_to": "inf", **each}]
            terms = {"billing_scheme": "tiered", "tiers_mode": "graduated", "tiers": tiers} if quota.included else each
            charges.append(Charge(plan.name, meter, f"Keepwell {meter.words}", {"currency": plan.currency, **terms}))
    return charges


def _meters(client: "StripeClient") -> dict[Meter, str]:
    active = client.v1.billing.meters.list({"status": "active", "limit": 100}).auto_paging_iter()
    ids = {one.event_name: one.id for one in active}
    return {meter: ids[event_name(meter)] for meter in Meter if event_name(meter) in ids}


def _set_up_products(client: "StripeClient", names: dict[str, str]) -> Iterator[str]:
    present = {one.id: one.name for one in client.v1.products.list({"limit": 100}).auto_paging_iter()}
    for product, name in names.items():
        if product not in present:
            client.v1.products.create({"id": product, "name": name})
            yield f"Created the product {product}."
        elif present[product] != name:
            client.v1.products.update(product, {"name": name})
            yield f"Renamed the product {product}."


def _prices(client: "StripeClient", charges: list[Charge]) -> dict[str | None, "Price"]:
    found = client.v1.prices.list({"lookup_keys": [charge.lookup_key for charge in charges], "active": True})
    return {price.lookup_key: price for price in found.data}


def _is_current(prices: dict[str | None, "Price"], charge: Charge, meters: dict[Meter, str]) -> bool:
    price = prices.get(charge.lookup_key)
    return (
        price is not None
        and charge.metadata.items() <= price.metadata.to_dict().items()
        and (charge.meter is None or (price.recurring is not None and price.recurring.meter == meters[charge.meter]))
    )


def _create_price(client: "StripeClient", charge: Charge, meters: dict[Meter, str]) -> None:
    metered = {"usage_type": "metered", "meter": meters[charge.meter]} if charge.meter else {}
    named = {"product": charge.product, "lookup_key": charge.lookup_key, "transfer_lookup_key": True}
    fields = {**named, **charge.terms, "recurring": {"interval": "month", **metered}, "metadata": charge.metadata}
    client.v1.prices.create(cast(Any, fields))


def _portal(client: "StripeClient") -> str | None:
    active = client.v1.billing_portal.configurations.list({"active": True, "limit": 100}).auto_paging_iter()
    return next((one.id for one in active if one.metadata and _PORTAL_METADATA_KEY in one.metadata), None)


def _create_portal(client: "StripeClient") -> None:
    client.v1.billing_portal.configurations.create(
        {
            "metadata": {_PORTAL_METADATA_KEY: "1"},
            "features": {
                "customer_update": {"enabled": True, "allowed_updates": ["name", "email", "address", "tax_id"]},
                "invoice_history": {"enabled": True},
                "payment_method_update": {"enabled": True},
                "subscription_cancel": {"enabled": True, "mode": "at_period_end"},
                # The portal cannot change a subscription that has metered prices.
                "subscription_update": {"enabled": False},
            },
        }
    )
