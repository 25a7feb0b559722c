"""Routes for the workspace's subscription."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import connection
from pydantic import BaseModel

from keepwell.billing.payments import subscriptions
from keepwell.billing.payments.subscriptions import ShownBilling
from keepwell.core.actor import Actor, Role
from keepwell.core.shapes import Flag, Name, Shape
from keepwell.interfaces.api.routing import route

T = TypeVar("T")


class PlanChoice(Shape):
    plan: Name


class Cancellation(Shape):
    at_once: Flag = False
    """Otherwise the plan lasts until the paid period ends."""


class StripePage(BaseModel):
    url: str
    """Open it in a browser."""


@route("GET /billing", Role.OWNER, {200: ShownBilling})
def get_billing(actor: Actor) -> ShownBilling:
    """Read the workspace's subscription."""
    return subscriptions.show(actor)


@route("POST /billing/checkout", Role.OWNER, {200: StripePage}, example={"plan": "pro"})
def open_checkout(actor: Actor, body: PlanChoice) -> StripePage:
    """Get Stripe's page for subscribing to a plan."""
    return StripePage(url=_outside_transaction(lambda: subscriptions.open_checkout(actor, body.plan)))


@route("POST /billing/portal", Role.OWNER, {200: StripePage})
def open_portal(actor: Actor) -> StripePage:
    """Get Stripe's page for invoices and payment methods."""
    return StripePage(url=subscriptions.open_portal(actor))


@route("PUT /billing/plan", Role.OWNER, {200: ShownBilling}, example={"plan": "scale"})
def change_plan(actor: Actor, body: PlanChoice) -> ShownBilling:
    """Move to a dearer plan now, or to a cheaper one when the period ends."""
    return _outside_transaction(lambda: subscriptions.change_plan(actor, body.plan))


@route("POST /billing/cancel", Role.OWNER, {200: ShownBilling}, example={"at_once": False})
def cancel_subscription(actor: Actor, body: Cancellation) -> ShownBilling:
    """End the subscription."""
    return _outside_transaction(lambda: subscriptions.cancel(actor, at_once=body.at_once))


@route("POST /billing/resume", Role.OWNER, {200: ShownBilling})
def resume_subscription(actor: Actor) -> ShownBilling:
    """Withdraw a cancellation that has yet to take effect."""
    return _outside_transaction(lambda: subscriptions.resume(actor))


def _outside_transaction(work: Callable[[], T]) -> T:
    """Runs work outside the transaction of an Idempotency-Key, whose rollback would lose what Stripe was sent."""
    if not connection.in_atomic_block:
        return work()

    def on_own_connection() -> T:
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(on_own_connection).result()
