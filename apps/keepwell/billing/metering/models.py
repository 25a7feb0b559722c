"""The tables of usage: single uses, their totals, and the outbox that billing sends to Stripe.

These tables are public and have no foreign keys, so usage is kept after its project or workspace is deleted. They
hold Keepwell's own ids and numbers, and nothing of an end user's.
"""

from uuid import uuid4

from django.db import models


class Allowance(models.Model):
    """What billing has granted a workspace, and its owners' cap. Without a row, it has the default plan."""

    workspace_id = models.UUIDField(primary_key=True)
    plan = models.TextField(default="")
    billed = models.BooleanField(default=False)
    """Whether the plan is a paid one, so that usage is reported to Stripe."""
    period_start = models.DateTimeField(null=True)
    period_end = models.DateTimeField(null=True)
    spending_cap = models.DecimalField(max_digits=12, decimal_places=2, null=True)
    stored_memories = models.BigIntegerField(default=0)
    """The number of memories when they were last counted."""
    measure_at = models.DateTimeField(null=True, db_index=True)
    """When to count the memories again. This is null once the workspace is deleted."""
    moved = models.BooleanField(default=False)
    """Whether usage was rolled up since it was last compared with the thresholds."""


class Use(models.Model):
    """One metered use, which a roll-up later moves into the totals.

    It is inserted in the transaction of the work, so that no two requests wait to update one row.
    """

    workspace_id = models.UUIDField(db_index=True)
    project_id = models.UUIDField()
    key_id = models.UUIDField(null=True)
    meter = models.TextField()
    amount = models.BigIntegerField()
    used_at = models.DateTimeField()


class Total(models.Model):
    """A workspace's use of one meter, from `since` to the next midnight (UTC) or the end of the period."""

    workspace_id = models.UUIDField()
    since = models.DateTimeField()
    meter = models.TextField()
    billed = models.BooleanField()
    amount = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace_id", "since", "meter", "billed"], name="total_once")]


class DailyUse(models.Model):
    """A `Total`, split by project and key. For `stored_memories` it is a project's last count of the day."""

    workspace_id = models.UUIDField()
    since = models.DateTimeField()
    billed = models.BooleanField()
    project_id = models.UUIDField()
    key_id = models.UUIDField(null=True)
    meter = models.TextField()
    amount = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace_id", "since", "project_id", "key_id", "meter", "billed"],
                nulls_distinct=False,
                name="daily_use_once",
            )
        ]


class Report(models.Model):
    """The outbox: usage on a paid plan, for billing to send and then mark with `sent_at`. Nothing else in it changes.

    A row lies within one billing period, and `used_at` is the time of its last use. Its amount is positive, and
    includes what the plan includes.

    Every meter is summed, `stored_memories` too. That one is a level, and is billed by its peak in the period: its
    first row in a period is the level, and each later row is a rise above the peak so far.
    """

    id = models.UUIDField(primary_key=True, default=uuid4)
    workspace_id = models.UUIDField()
    meter = models.TextField()
    amount = models.BigIntegerField()
    used_at = models.DateTimeField()
    sent_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace_id", "used_at"], name="report_listed"),
            models.Index(fields=["used_at"], condition=models.Q(sent_at__isnull=True), name="report_unsent"),
        ]


class Threshold(models.Model):
    """Records that the owners were told, in this period, that this percentage of a limit is used."""

    workspace_id = models.UUIDField()
    period_start = models.DateTimeField()
    limit = models.TextField()
    percent = models.IntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace_id", "period_start", "limit", "percent"], name="threshold_once")
        ]
