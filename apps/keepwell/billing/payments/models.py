"""Our side of Stripe. It outlives its workspace, whose last usage and cancellation may still have to get there."""

from uuid import uuid4

from django.db import models


class Account(models.Model):
    """A workspace's customer, the subscription as Stripe last showed it, and what its owners have asked for."""

    workspace_id = models.UUIDField(primary_key=True)
    customer_key = models.UUIDField(default=uuid4)
    """The idempotency key that makes the customer."""
    customer_id = models.TextField(default="", db_index=True)
    customer_since = models.DateTimeField(null=True)
    tally = models.JSONField(default=dict)
    """The customer's usage before `tally_until`, by meter, since metering forgets old totals."""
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

    next_plan = models.TextField(default="")
    change_at = models.DateTimeField(null=True)
    flushed = models.BooleanField(default=False)
    """The old plan's usage is sent, and newer usage waits for the change."""
    ending = models.BooleanField(default=False)

    sync_at = models.DateTimeField(null=True, db_index=True)
    failures = models.IntegerField(default=0)
    retry_at = models.DateTimeField(null=True)


class MeterEvent(models.Model):
    """Rows of the outbox, summed. Its id is Stripe's `identifier`, and its amount never changes."""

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
    """The time that Stripe is told: later than `used_at` if that period's invoice is closed."""
    state = models.TextField(choices=State.choices, default=State.WAITING)
    tried_at = models.DateTimeField(null=True)
    """Since when Stripe may have had it."""
    sent_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["account", "sent_at"], name="event_sent"),
            models.Index(fields=["account"], condition=models.Q(state="waiting"), name="event_waiting"),
        ]
