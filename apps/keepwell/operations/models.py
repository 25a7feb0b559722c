"""Operations, stored replies, tombstones and the outbox."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from keepwell.core.queues import INTERACTIVE
from keepwell.core.rows import ScopedRow


class Operation(ScopedRow):
    """A background job, and the only record of its state. The broker carries just its id, and may lose or repeat it."""

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class QueueState(models.TextChoices):
        """The values of the column `turn`."""

        WAITING = "awaited"
        SENT = "sent"

    id = models.UUIDField(primary_key=True, default=uuid4)
    kind = models.TextField()
    queue = models.TextField(db_default=INTERACTIVE)
    status = models.TextField(default=Status.PENDING)
    actor = models.JSONField()
    # The id of the request that started it, for the log.
    request_id = models.TextField(db_default="")
    payload = models.JSONField()
    redactions = models.JSONField()
    progress = models.JSONField(null=True)
    result = models.JSONField(null=True)
    error = models.JSONField(null=True)
    attempts = models.IntegerField(default=0)
    # The number of the last attempt that is allowed. A retry raises it.
    last_attempt = models.IntegerField()
    # No worker may claim it before this: the end of its backoff if it is pending, or of its lease if it is running.
    free_at = models.DateTimeField()
    # When the sweeper sends it again. Null once it has ended.
    resend_at = models.DateTimeField(null=True)
    # Its state in the fair queue, as a QueueState: it waits in this table, or has been sent to the broker. This is
    # empty while it runs or backs off, and once it has ended. It has nothing to do with a conversation's turns.
    turn = models.TextField(default="")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["realm_id", "created_at"], name="operation_listed"),
            models.Index(fields=["resend_at"], condition=models.Q(resend_at__isnull=False), name="operation_open"),
            models.Index(fields=["turn", "queue", "free_at"], condition=~models.Q(turn=""), name="operation_in_line"),
            models.Index(fields=["free_at"], condition=models.Q(status="running"), name="operation_running"),
            models.Index(
                fields=["realm_id", "finished_at"], condition=models.Q(status="failed"), name="operation_failed"
            ),
        ]

    @property
    def ended(self) -> bool:
        return self.status not in OPEN


OPEN = (Operation.Status.PENDING, Operation.Status.RUNNING)
ERASURE = "erasure"


class ExpiredOperation(models.Model):
    """Who started an operation that is no longer kept, so that an undo still finds what it wrote."""

    id = models.UUIDField(primary_key=True)
    realm_id = models.UUIDField()
    key_id = models.UUIDField(null=True, db_index=True)
    loaded_archive = models.BooleanField()
    created_at = models.DateTimeField()


class StoredReply(models.Model):
    """The first reply to a request with an Idempotency-Key."""

    id = models.UUIDField(primary_key=True)
    project_id = models.UUIDField()
    request_digest = models.TextField()
    status = models.IntegerField()
    body = models.BinaryField()
    mentions = ArrayField(models.UUIDField(), default=list)
    """The ids of the records that the reply names, and the digests of its scopes. An erasure finds the reply by them.
    """
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        indexes = [GinIndex(fields=["mentions"], name="reply_mentions")]


class Tombstone(models.Model):
    """Records that a user, agent or run was erased from a project. It holds only a keyed digest of their ids."""

    erasure_id = models.UUIDField()
    project_id = models.UUIDField()
    digest = models.TextField()
    erased_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["erasure_id", "project_id"], name="tombstone_once")]
        indexes = [models.Index(fields=["project_id", "erased_at"], name="tombstone_since")]


class Subscription(models.Model):
    """The events that one enabled webhook endpoint wants. It has the endpoint's id."""

    id = models.UUIDField(primary_key=True)
    project_id = models.UUIDField(db_index=True)
    events = ArrayField(models.TextField())


class Delivery(ScopedRow):
    """One event for one endpoint: a row of the outbox, and afterwards of the log. Its realm is the endpoint's project.

    It names records and quotes none, so a body holds only what is still there when it is sent.
    """

    class Status(models.TextChoices):
        PENDING = "pending"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        SKIPPED = "skipped"

    id = models.UUIDField(primary_key=True, default=uuid4)
    # No foreign key: deleting an endpoint must not fail a write that is about to commit an event for it.
    endpoint_id = models.UUIDField()
    event_id = models.UUIDField()
    event = models.TextField()
    memory_id = models.UUIDField(null=True, db_index=True)
    data = models.JSONField()
    created_at = models.DateTimeField()
    status = models.TextField(default=Status.PENDING)
    cause = models.TextField(default="")
    # Null unless it is pending.
    due_at = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)
    log = models.JSONField(default=list)

    class Meta:
        verbose_name_plural = "webhook deliveries"
        indexes = [
            models.Index(fields=["endpoint_id", "created_at", "id"], name="delivery_listed"),
            models.Index(
                fields=["endpoint_id", "due_at"], condition=models.Q(due_at__isnull=False), name="delivery_due"
            ),
        ]
