"""Billing: the plans, the subscription, and the spending cap."""

from django.contrib import messages
from django.http import HttpResponseBase

from keepwell.billing.metering import allowances, shown
from keepwell.billing.metering.plans import Money, all_plans, default_plan
from keepwell.billing.payments import subscriptions
from keepwell.core.actor import Role
from keepwell.core.errors import Invalid, Unavailable
from keepwell.core.shapes import Name, Shape
from keepwell.interfaces.dashboard import responses
from keepwell.interfaces.dashboard.forms import Editing
from keepwell.interfaces.dashboard.replies import Done, Render, Reply
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.templatetags.dashboard import day, money
from keepwell.interfaces.dashboard.visits import Visit


class BillingQuery(Shape):
    returned: bool = False
    """Whether the person has just come back from Stripe, whose webhook may not have arrived yet."""


class PlanChoice(Shape):
    plan: Name


class Cancellation(Shape):
    at_once: bool = False


class Cap(Editing):
    amount: Money | None = None


@page("billing", Role.OWNER)
def billing(visit: Visit, query: BillingQuery) -> Render | Done:
    if query.returned:
        return _refresh_from_stripe(visit)
    state = subscriptions.show(visit.actor)
    plans = all_plans()
    context = {
        "billing": state,
        "usage": shown.this_period(visit.actor),
        "plans": sorted(plans.values(), key=lambda plan: plan.price),
        "default": default_plan(),
        "subscribed": plans.get(state.subscribed_plan or ""),
        "coming": plans.get(state.next_plan or ""),
    }
    return Render("billing/page.html", context)


@action("billing/plan", Role.OWNER)
def choose_plan(visit: Visit, form: PlanChoice) -> Reply:
    """Sends a workspace with no subscription to Stripe's checkout, and changes an existing subscription here."""
    before = subscriptions.show(visit.actor)
    plans = all_plans()
    if before.subscribed_plan is None:
        return _to_stripe(visit, subscriptions.open_checkout(visit.actor, form.plan, return_path=_return_path(visit)))
    chosen = plans.get(form.plan)
    current = plans.get(before.subscribed_plan)
    if chosen is None or not chosen.paid:
        raise Invalid.field("plan", "must be one of the paid plans")
    if chosen is current:
        subscriptions.change_plan(visit.actor, chosen.name)
        return Done(f"The workspace stays on {chosen.title}.")
    detail = (
        f"It starts when the paid period ends, on {day(before.period_end)}. Until then nothing changes."
        if current and chosen.price <= current.price
        else "It starts now, with a new period. Your card is charged for it and for usage so far, "
        "less the unused part of the old fee."
    )
    title = f"Change to {chosen.title}, at {money(chosen.price, chosen.currency)} a month?"
    visit.confirm(title, detail, button="Change plan")
    next_plan = subscriptions.change_plan(visit.actor, chosen.name).next_plan
    return Done("" if next_plan else f"The workspace is now on {chosen.title}.")


@action("billing/portal", Role.OWNER)
def open_portal(visit: Visit) -> HttpResponseBase:
    return _to_stripe(visit, subscriptions.open_portal(visit.actor, return_path=_return_path(visit)))


@action("billing/cancel", Role.OWNER)
def cancel_subscription(visit: Visit, form: Cancellation) -> Done:
    visit.confirm(
        "Cancel the subscription?",
        f"The plan lasts until the paid period ends. Then the limits of {default_plan().title} apply. "
        "Nothing is deleted.",
        button="End subscription",
        options={"at_once": "End it now instead. Usage is invoiced, and the fee is not refunded."},
    )
    subscriptions.cancel(visit.actor, at_once=form.at_once)
    return Done("The subscription is cancelled.")


@action("billing/resume", Role.OWNER)
def resume_subscription(visit: Visit) -> Done:
    subscriptions.resume(visit.actor)
    return Done("The subscription goes on.")


@action("billing/cap", Role.OWNER)
def cap_spending(visit: Visit, form: Cap) -> Done:
    submitted = None if form.amount is None else float(form.amount)
    if not form.changes({"amount": submitted}, {"amount": shown.this_period(visit.actor).spending_cap}):
        return Done("Nothing was changed.")
    allowances.cap_spending(visit.actor, form.amount)
    if form.amount is None:
        return Done("There is no spending cap now.")
    return Done(f"Overage is capped at {money(form.amount, default_plan().currency)} a period.")


def _refresh_from_stripe(visit: Visit) -> Done:
    try:
        subscriptions.refresh(visit.actor)
    except Unavailable as error:
        return Done(f"This page may be out of date. {error.detail}", visit.url("billing"), messages.WARNING)
    return Done(to=visit.url("billing"))


def _return_path(visit: Visit) -> str:
    return visit.url("billing", returned="true")


def _to_stripe(visit: Visit, url: str) -> HttpResponseBase:
    """Sends the browser to Stripe.

    The policy `form-action 'self'` would block a redirect, so htmx follows a header and a plain browser follows the
    page.
    """
    response = responses.response(visit, Render("billing/onward.html", {"url": url}))
    response["HX-Redirect"] = url
    return response
