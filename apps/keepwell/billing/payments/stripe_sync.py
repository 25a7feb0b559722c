"""Locks an account and does the work that is due with Stripe. After a crash at any point, the next run finishes it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from keepwell.billing.metering.rollup import roll_up
from keepwell.billing.payments import catalogue, mirror, reporting
from keepwell.billing.payments.gateway import Declined, Refused, stripe_client
from keepwell.billing.payments.models import Account
from keepwell.core.errors import Unavailable
from keepwell.workspaces.tenants.direct import direct_connection, try_lock


class Busy(Unavailable):
    code = "billing_busy"


@contextmanager
def locked_account(workspace_id: UUID, *, wait: float = 20) -> Iterator[Account]:
    """Yields the workspace's account under an advisory lock, or raises `Busy` after `wait` seconds.

    The lock needs no open transaction, and is released if the process is killed.
    """
    deadline = time.monotonic() + wait
    with direct_connection() as direct:
        while not try_lock(direct, f"billing {workspace_id}"):
            if time.monotonic() >= deadline:
                raise Busy("Another call to Stripe for this workspace is under way; try again.")
            time.sleep(0.05)
        yield Account.objects.get_or_create(workspace_id=workspace_id)[0]


def do_due_work(account: Account) -> None:
    """Syncs, cancels, changes the plan or sends usage. A cancellation or change waits while Stripe is counting."""
    if account.ending or _change_is_due(account) or (account.sync_at and account.sync_at <= timezone.now()):
        mirror.sync(account)
    if not account.customer_id:
        return
    if account.ending:
        _cancel(account)
    elif _change_is_due(account):
        _change_plan(account)
    else:
        reporting.send(account)


def update(account: Account, **fields: object) -> None:
    """Writes only these fields, since webhooks and deletions write to the row without the account's lock."""
    Account.objects.filter(pk=account.pk).update(**fields)
    account.refresh_from_db()


def _change_is_due(account: Account) -> bool:
    return account.change_at is not None and account.change_at <= timezone.now() and not account.cancel_at


def _cancel(account: Account) -> None:
    reporting.send(account)
    if reporting.is_counted(account):
        with stripe_client() as client:
            client.v1.subscriptions.cancel(account.subscription_id, {"invoice_now": True, "prorate": False})
        mirror.sync(account)


def _change_plan(account: Account) -> None:
    if not account.flushed:
        roll_up(account.pk, measure=True)
        reporting.send(account)
        update(account, flushed=True)
    try:
        if reporting.is_counted(account):
            _swap_items(account)
    except (Declined, Refused) as error:
        with transaction.atomic():
            mirror.notify_owners(account, f"the plan was not changed to {account.next_plan}", error.detail)
            update(account, next_plan="", change_at=None, flushed=False)
        raise


def _swap_items(account: Account) -> None:
    """Replaces the subscription's prices with those of the next plan.

    Stripe invoices the old prices' usage and starts a new period, so both sides count included amounts alike.
    """
    subscription = mirror.sync(account)
    if subscription is None or not account.next_plan or account.cancel_at:
        return
    plans = catalogue.for_sale()
    if account.next_plan not in plans:
        raise Refused(f"The plan {account.next_plan} is no longer offered.")
    plan = plans[account.next_plan]
    old = plans.get(account.plan)
    removed: list[Any] = [{"id": item.id, "deleted": True} for item in mirror.own_items(subscription)]
    with stripe_client() as client:
        client.v1.subscriptions.update(
            subscription.id,
            {
                "items": removed + catalogue.items_of(client, plan),
                "billing_cycle_anchor": {"type": "now"},
                "proration_behavior": "always_invoice",
                # A declined downgrade must not renew the dearer plan.
                "payment_behavior": "allow_incomplete" if old and plan.price <= old.price else "error_if_incomplete",
            },
        )
    mirror.sync(account)
