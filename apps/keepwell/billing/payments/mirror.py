"""Copies a customer's subscription from Stripe into its `Account`, and grants the plan that it pays for."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from keepwell.billing.metering import allowances
from keepwell.billing.metering.plans import all_plans, default_plan
from keepwell.billing.payments import reporting
from keepwell.billing.payments.catalogue import PLAN_METADATA_KEY
from keepwell.billing.payments.gateway import Refused, from_timestamp, stripe_client
from keepwell.billing.payments.models import Account
from keepwell.workspaces.accounts.notices import tell_owners
from keepwell.workspaces.tenants.models import Workspace

if TYPE_CHECKING:
    from stripe import StripeClient, Subscription, SubscriptionItem

logger = logging.getLogger(__name__)

PAID = ("active", "trialing")
OVERDUE = ("past_due", "unpaid")
SYNCED_EVERY = timedelta(minutes=15)
# Stripe's pages for paying last a day.
_CHECKOUT_OPEN_FOR = timedelta(hours=25)


def sync(account: Account) -> "Subscription | None":
    """Brings the account up to date with Stripe, and returns its subscription.

    The caller holds the account's lock, so an older reading never overwrites a newer one.
    """
    account.refresh_from_db()
    sync_at_before = account.sync_at
    workspace_exists = Workspace.objects.filter(id=account.pk).exists()
    subscription = None
    with stripe_client() as client:
        deleted = account.customer_id and "deleted" in client.v1.customers.retrieve(account.customer_id)
        if account.customer_id and not deleted:
            if not workspace_exists:
                expire_checkouts(account)
            subscription = _only_subscription(client, account)
    with transaction.atomic():
        account.refresh_from_db(from_queryset=Account.objects.select_for_update())
        if subscription:
            account.ending |= not workspace_exists
            _apply_subscription(account, subscription)
        else:
            _clear_subscription(account)
        if deleted:
            _forget_customer(account)
        # If `sync_at` has changed, a webhook came meanwhile, and the sync that it asked for must still happen.
        if account.sync_at == sync_at_before:
            account.sync_at = _next_sync(account, workspace_exists=workspace_exists)
        account.save()
    return subscription


def expire_checkouts(account: Account) -> None:
    with stripe_client() as client:
        sessions = client.v1.checkout.sessions.list({"customer": account.customer_id, "status": "open"}).data
    for session in sessions:
        with suppress(Refused), stripe_client() as client:  # it was paid just now
            client.v1.checkout.sessions.expire(session.id)


def own_items(subscription: "Subscription") -> list["SubscriptionItem"]:
    """Returns the items of the subscription that have one of Keepwell's prices."""
    return [item for item in subscription["items"].data if PLAN_METADATA_KEY in item.price.metadata]


def notify_owners(account: Account, subject: str, body: str) -> None:
    for name in Workspace.objects.filter(id=account.pk).values_list("name", flat=True):
        tell_owners(account.pk, f"{name}: {subject}", f"{body}\n\n{settings.PUBLIC_URL}/\n")


def _only_subscription(client: "StripeClient", account: Account) -> "Subscription | None":
    """Returns the customer's subscription. If there are several, it cancels all but one."""
    listed = client.v1.subscriptions.list({"customer": account.customer_id, "limit": 100}).auto_paging_iter()
    found = [one for one in listed if one.status != "incomplete_expired" and own_items(one)]
    found.sort(key=lambda one: (one.status == "incomplete", one.id != account.subscription_id, one.created))
    for extra in found[1:]:
        # Both would bill the same meters. Its fee is credited, and its usage left to the first.
        client.v1.subscriptions.cancel(extra.id, {"prorate": True, "invoice_now": False})
        logger.warning("Workspace %s had a second subscription, %s, which is now cancelled", account.pk, extra.id)
    return found[0] if found else None


def _apply_subscription(account: Account, subscription: "Subscription") -> None:
    item = max(own_items(subscription), key=lambda item: item.created)
    start = from_timestamp(item.current_period_start)
    end = from_timestamp(item.current_period_end)
    account.subscription_id = subscription.id
    account.status = subscription.status
    account.plan = item.price.metadata[PLAN_METADATA_KEY]
    account.plan_since = from_timestamp(item.created)
    account.period_start = start
    account.period_end = end
    account.cancel_at = from_timestamp(subscription.cancel_at) if subscription.cancel_at else None
    # A downgrade is kept through a cancellation, which may be withdrawn. An upgrade would charge the card at that time.
    if account.next_plan == account.plan or account.ending or (account.cancel_at and not _is_downgrade(account)):
        _clear_plan_change(account)
    _apply_payment_status(account)
    if account.ending or account.lapsed or account.status not in (*PAID, *OVERDUE):
        allowances.revoke(account.pk)
    elif account.plan in all_plans():
        allowances.grant(account.pk, account.plan, period_start=start, period_end=end)
    else:
        logger.error("Workspace %s pays for the plan %s, which KEEPWELL_PLANS_FILE lacks", account.pk, account.plan)


def _apply_payment_status(account: Account) -> None:
    """Starts, ends or enforces the grace period of an unpaid invoice, and notifies the owners."""
    fallback = f"the limits of the {default_plan().title} plan"
    if account.status in PAID and account.grace_until:
        account.grace_until = None
        account.lapsed = False
        notify_owners(account, "payment received", "Thank you. The workspace has its plan in full.")
    if account.status not in OVERDUE or account.ending:
        return
    if account.grace_until is None:
        account.grace_until = timezone.now() + timedelta(days=settings.GRACE_DAYS)
        notify_owners(
            account,
            "a payment failed",
            f"Please pay the open invoice in the billing portal by {account.grace_until:%Y-%m-%d %H:%M} UTC. "
            f"After that, the workspace has {fallback}.",
        )
    if account.grace_until <= timezone.now() and not account.lapsed:
        account.lapsed = True
        notify_owners(
            account, "the plan is suspended", f"Until the invoice is paid, it has {fallback}. Nothing is deleted."
        )


def _clear_subscription(account: Account) -> None:
    if account.subscription_id:
        allowances.revoke(account.pk)
        notify_owners(
            account, "the subscription has ended", f"It now has the {default_plan().title} plan. Nothing is deleted."
        )
    account.subscription_id = ""
    account.status = ""
    account.plan = ""
    account.plan_since = None
    account.period_start = None
    account.period_end = None
    account.cancel_at = None
    account.grace_until = None
    account.lapsed = False
    account.ending = False
    _clear_plan_change(account)


def _is_downgrade(account: Account) -> bool:
    current = all_plans().get(account.plan)
    next_plan = all_plans().get(account.next_plan)
    return bool(current and next_plan and next_plan.price <= current.price)


def _clear_plan_change(account: Account) -> None:
    account.next_plan = ""
    account.change_at = None
    account.flushed = False


def _forget_customer(account: Account) -> None:
    reporting.collect(account)
    unbilled = dict(reporting.sums(account.events.exclude(state=reporting.State.SENT)))
    logger.error("The customer of workspace %s was deleted in Stripe. Never billed: %s", account.pk, unbilled)
    account.events.all().delete()
    account.customer_id = ""
    account.customer_since = None
    account.customer_key = uuid4()


def _next_sync(account: Account, *, workspace_exists: bool) -> datetime | None:
    """Returns when to read Stripe again, in case a webhook is missed or a deadline passes without one."""
    now = timezone.now()
    if account.subscription_id:
        deadlines = (account.period_end, account.grace_until, now + SYNCED_EVERY)
        return min(moment for moment in deadlines if moment and moment > now)
    if account.checkout_at and now < account.checkout_at + _CHECKOUT_OPEN_FOR:
        return now + (timedelta(minutes=1) if now < account.checkout_at + SYNCED_EVERY else SYNCED_EVERY)
    return now + timedelta(days=1) if workspace_exists else None
