"""The tables that track Stripe.

Their rows are kept after a workspace is deleted, since its last usage and its cancellation may still have to be sent.
"""

from uuid import uuid4

from django.db import models


class Account(models.Model):
    """A workspace's customer, the subscription as Stripe last showed it, and what its owners have asked for."""

    workspace_id = models.UUIDField(primary_key=True)
    customer_key = models.UUIDField(default=uuid4)
    """The idempotency key of the call that creates the customer."""
    customer_id = models.TextField(default="", db_index=True)
    customer_since = models.DateTimeField(null=True)
    tally = models.JSONField(default=dict)
    """The customer's usage before `tally_until`, by meter. It is carried forward because old totals are deleted."""
    tally_until = models.DateTimeField(null=True)
    checkout_at = models.DateTimeField(null=True)

    subscription_id = models.TextField(default="")
    status = models.TextField(default="")
    plan = models.TextField(default="")
    plan_since = models.DateTimeField(null=True)
    period_start = models.DateTimeField(null=True)
    period_end = models.DateTimeField(null=True)
    cancel_at = models.DateTimeField(null=True)
    grace_until = models.DateTimeField(null=True)
    lapsed = models.BooleanField(default=False)
    """Whether the grace period of an unpaid invoice is over, so that the plan is suspended."""

    next_plan = models.TextField(default="")
    change_at = models.DateTimeField(null=True)
    flushed = models.BooleanField(default=False)
    """Whether the old plan's usage has been sent. Newer usage then waits until the plan has changed."""
    ending = models.BooleanField(default=False)
    """Whether the subscription is to be cancelled as soon as its last usage is sent."""

    sync_at = models.DateTimeField(null=True, db_index=True)
    failures = models.IntegerField(default=0)
    retry_at = models.DateTimeField(null=True)


class MeterEvent(models.Model):
    """A sum of outbox rows, to send to a Stripe meter. Its id is Stripe's `identifier`, and its amount is fixed."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        REJECTED = "rejected"

    id = models.UUIDField(primary_key=True, default=uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="events")
    meter = models.TextField()
    amount = models.BigIntegerField()
    used_at = models.DateTimeField()
    stamp = models.DateTimeField()
    """The timestamp that Stripe is sent. It is later than `used_at` if that period's invoice is closed."""
    state = models.TextField(choices=State.choices, default=State.WAITING)
    tried_at = models.DateTimeField(null=True)
    """When it was first sent, so that Stripe may have had it since then."""
    sent_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["account", "sent_at"], name="event_sent"),
            models.Index(fields=["account"], condition=models.Q(state="waiting"), name="event_waiting"),
        ]
