"""What owners do about billing. Call these outside a transaction: what Stripe has done cannot be rolled back."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, ConfigDict

from keepwell.billing.metering import allowances
from keepwell.billing.metering.plans import Plan, all_plans
from keepwell.billing.payments import catalogue, mirror, stripe_sync
from keepwell.billing.payments.gateway import Refused, from_timestamp, require_billing_on, stripe_client
from keepwell.billing.payments.models import Account
from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict, Invalid, Unavailable
from keepwell.workspaces.audit import log
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.models import Workspace

if TYPE_CHECKING:
    from stripe import Subscription

# A downgrade happens this long before the period ends, so that the dearer plan is not renewed first.
DOWNGRADE_EARLY = timedelta(hours=1)


class ShownBilling(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    plan: str
    """The plan whose limits apply now."""
    subscribed_plan: str | None
    status: str
    """`none`, `cancelling`, or Stripe's word for the subscription, such as `active` or `past_due`."""
    period_start: datetime | None
    period_end: datetime | None
    cancel_at: datetime | None
    grace_until: datetime | None
    """A payment has failed, and the plan lasts until then."""
    next_plan: str | None
    """While `cancel_at` is set, the change happens only if the subscription is resumed."""
    change_at: datetime | None
    has_portal: bool


def show(actor: Actor) -> ShownBilling:
    """Returns the subscription as it was last read from Stripe, without calling Stripe."""
    _require_owner(actor)
    account = Account.objects.filter(pk=actor.workspace_id).first() or Account()
    plan = allowances.plan_of(actor.workspace_id)
    assert plan
    return ShownBilling(
        plan=plan.name,
        subscribed_plan=account.plan or None,
        status="cancelling" if account.ending and account.status else account.status or "none",
        period_start=account.period_start,
        period_end=account.period_end,
        cancel_at=account.cancel_at,
        grace_until=account.grace_until,
        next_plan=account.next_plan or None,
        change_at=account.change_at,
        has_portal=bool(account.customer_id),
    )


def refresh(actor: Actor) -> ShownBilling:
    """Reads the subscription from Stripe now, for someone who returns from Stripe's pages before its webhook."""
    _require_owner(actor)
    with stripe_sync.locked_account(actor.workspace_id) as account:
        mirror.sync(account)
    return show(actor)


def open_checkout(actor: Actor, plan: str, *, return_path: str = "/") -> str:
    """Returns the address of Stripe's page for subscribing. Pages that were opened earlier stop working."""
    _require_owner(actor)
    chosen = _plan_for_sale(plan)
    return_url = settings.PUBLIC_URL + return_path
    with stripe_sync.locked_account(actor.workspace_id) as account, stripe_client() as client:
        items = catalogue.items_of(client, chosen)
        mirror.sync(account)
        if not account.customer_id:
            _create_customer(account)
        mirror.expire_checkouts(account)
        stripe_sync.update(account, checkout_at=timezone.now())
        if mirror.sync(account):
            raise Conflict("The workspace has a subscription; change its plan instead.", code="already_subscribed")
        session = client.v1.checkout.sessions.create(
            {
                "mode": "subscription",
                "customer": account.customer_id,
                "client_reference_id": str(actor.workspace_id),
                "line_items": items,
                # In classic mode, removing a metered price would drop its usage.
                "subscription_data": {"billing_mode": {"type": "flexible"}},
                "success_url": return_url,
                "cancel_url": return_url,
            }
        )
    _audit(actor, "billing.checkout_opened", plan=plan)
    assert session.url
    return session.url


def open_portal(actor: Actor, *, return_path: str = "/") -> str:
    """Returns the address of Stripe's page for invoices, payment methods and cancelling."""
    _require_owner(actor)
    account = Account.objects.filter(pk=actor.workspace_id).exclude(customer_id="").first()
    if account is None:
        raise Conflict("The workspace has never subscribed; open Checkout first.", code="no_customer")
    with stripe_client() as client:
        session = client.v1.billing_portal.sessions.create(
            {
                "customer": account.customer_id,
                "configuration": catalogue.portal_id(client),
                "return_url": settings.PUBLIC_URL + return_path,
            }
        )
    _audit(actor, "billing.portal_opened")
    return session.url


def change_plan(actor: Actor, plan: str) -> ShownBilling:
    """Starts a dearer plan now, and any other when the paid period ends. The current plan withdraws a change."""
    _require_owner(actor)
    chosen = _plan_for_sale(plan)
    with _locked_subscription(actor) as (account, _):
        if plan == account.plan:
            stripe_sync.update(account, next_plan="", change_at=None, flushed=False)
        else:
            stripe_sync.update(account, next_plan=plan, change_at=_time_of_change(account, chosen), flushed=False)
        _audit(actor, "billing.plan_chosen", plan=plan)
        _advance_or_leave_to_worker(account)
    return show(actor)


def cancel(actor: Actor, *, at_once: bool = False) -> ShownBilling:
    """Cancels at the period's end. With `at_once`, usage so far is invoiced, and no part of the fee is refunded."""
    _require_owner(actor)
    with _locked_subscription(actor) as (account, subscription):
        if at_once:
            close(actor.workspace_id)
            account.refresh_from_db()
            _advance_or_leave_to_worker(account)
        elif not account.cancel_at:
            with stripe_client() as client:
                client.v1.subscriptions.update(subscription.id, {"cancel_at_period_end": True})
            mirror.sync(account)
        _audit(actor, "billing.cancelled", at_once=at_once)
    return show(actor)


def resume(actor: Actor) -> ShownBilling:
    """Withdraws a cancellation that has yet to take effect."""
    _require_owner(actor)
    with _locked_subscription(actor) as (account, subscription), stripe_client() as client:
        if account.cancel_at:
            # The portal cancels by date.
            client.v1.subscriptions.update(
                subscription.id,
                {"cancel_at_period_end": False} if subscription.cancel_at_period_end else {"cancel_at": ""},
            )
            mirror.sync(account)
            _audit(actor, "billing.resumed")
    return show(actor)


@transaction.atomic
def close(workspace_id: UUID) -> None:
    """Ends the plan now. The worker then sends the last usage and cancels, however long Stripe is down."""
    if Account.objects.filter(pk=workspace_id).update(ending=True, sync_at=timezone.now(), retry_at=None):
        allowances.revoke(workspace_id)


def _require_owner(actor: Actor) -> None:
    actor.require_whole_workspace("Billing")
    require_billing_on()


def _plan_for_sale(name: str) -> Plan:
    plans = catalogue.for_sale()
    if name not in plans:
        raise Invalid.field("plan", f"must be one of {', '.join(plans)}; cancelling leads to the default plan")
    return plans[name]


def _create_customer(account: Account) -> None:
    from stripe import APIError

    name = Workspace.objects.get(id=account.pk).name
    with stripe_client() as client:
        try:
            customer = client.v1.customers.create(
                {"name": name, "metadata": {"keepwell_workspace": str(account.pk)}},
                {"idempotency_key": str(account.customer_key)},
            )
        except APIError as error:
            if error.http_status == 500:  # Stripe would repeat that error for this key for a day
                stripe_sync.update(account, customer_key=uuid4())
            raise
    since = from_timestamp(customer.created)
    stripe_sync.update(account, customer_id=customer.id, customer_since=since, tally={}, tally_until=since)


@contextmanager
def _locked_subscription(actor: Actor) -> Iterator[tuple[Account, "Subscription"]]:
    with stripe_sync.locked_account(actor.workspace_id) as account:
        subscription = mirror.sync(account)
        if subscription is None or account.ending:
            raise Conflict("The workspace has no subscription; open Checkout first.", code="not_subscribed")
        yield account, subscription


def _time_of_change(account: Account, chosen: Plan) -> datetime:
    if account.cancel_at:
        raise Conflict("The subscription is set to end; resume it first.", code="subscription_ending")
    current = all_plans().get(account.plan)
    if current and account.period_end and chosen.price <= current.price:
        # Each change brings new included amounts, which going back and forth would get for nothing.
        return account.period_end - DOWNGRADE_EARLY
    if account.status not in mirror.PAID:
        raise Conflict("An invoice is unpaid; pay it in the billing portal first.", code="invoice_unpaid")
    return timezone.now()


def _advance_or_leave_to_worker(account: Account) -> None:
    try:
        stripe_sync.do_due_work(account)
    except Refused:
        raise
    except Unavailable:
        pass


def _audit(actor: Actor, event: str, **details: object) -> None:
    with in_workspace(actor.workspace_id):
        log.record(actor, event, realm_id=actor.workspace_id, subject_id=None, **details)
