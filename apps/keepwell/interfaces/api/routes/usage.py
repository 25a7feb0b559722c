"""Routes for usage and the spending cap."""

from keepwell.billing.metering import allowances, shown
from keepwell.billing.metering.plans import Money
from keepwell.billing.metering.shown import Breakdown, Slices, Usage
from keepwell.core.actor import Actor, Role
from keepwell.core.shapes import Shape
from keepwell.interfaces.api.routing import route


class SpendingCap(Shape):
    amount: Money
    """The most that overage may cost in one period, in the plan's currency. With 0, the plan's amounts are hard."""


@route("GET /usage", Role.ADMIN, {200: Usage})
def get_usage(actor: Actor) -> Usage:
    """Read this period's usage: the project's with an admin key, and the workspace's with an owner's."""
    return shown.this_period(actor)


@route("GET /usage/breakdown", Role.ADMIN, {200: Slices})
def break_down_usage(actor: Actor, query: Breakdown) -> Slices:
    """List usage by day, project and key. An admin sees its project, and an owner the workspace."""
    return shown.break_down(actor, query)


@route("PUT /usage/cap", Role.OWNER, {200: Usage}, example={"amount": 50})
def cap_spending(actor: Actor, body: SpendingCap) -> Usage:
    """Cap what the workspace spends on overage. A server that charges nothing answers 404."""
    allowances.cap_spending(actor, body.amount)
    return shown.this_period(actor)


@route("DELETE /usage/cap", Role.OWNER, {200: Usage})
def remove_spending_cap(actor: Actor) -> Usage:
    """Remove the spending cap."""
    allowances.cap_spending(actor, None)
    return shown.this_period(actor)
