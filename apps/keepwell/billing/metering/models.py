"""Usage, from the single use to the outbox.

These tables are public and have no foreign keys, so what was used outlives its project and workspace. They hold
our own ids and numbers, and nothing of an end user's.
"""

from uuid import uuid4

from django.db import models


class Allowance(models.Model):
    """What billing has granted a workspace, and its owners' cap. Without a row, it has the default plan."""

    workspace_id = models.UUIDField(primary_key=True)
    plan = models.TextField(default="")
    billed = models.BooleanField(default=False)
    period_start = models.DateTimeField(null=True)
    period_end = models.DateTimeField(null=True)
    spending_cap = models.DecimalField(max_digits=12, decimal_places=2, null=True)
    stored_memories = models.BigIntegerField(default=0)
    """As last measured."""
    measure_at = models.DateTimeField(null=True, db_index=True)
    """When to measure again. Null once the workspace is gone."""
    moved = models.BooleanField(default=False)
    """Rolled up since usage was last held against the thresholds."""


class Use(models.Model):
    """Appended in the transaction of the work, so no two requests wait for one row. Rolling up removes it."""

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
    """A `Total` by project and key. Of `stored_memories` it holds a project's last measure of the day, under no key."""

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
    """That the owners were told of this share of a limit, in this period."""

    workspace_id = models.UUIDField()
    period_start = models.DateTimeField()
    limit = models.TextField()
    percent = models.IntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace_id", "period_start", "limit", "percent"], name="threshold_once")
        ]
