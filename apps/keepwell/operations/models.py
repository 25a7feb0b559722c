"""Operations and stored replies."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from keepwell.core.rows import ScopedRow


class Operation(ScopedRow):
    """The truth about a job. The broker only carries its id, and may lose or repeat that."""

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid4)
    kind = models.TextField()
    status = models.TextField(default=Status.PENDING)
    actor = models.JSONField()
    payload = models.JSONField()
    redactions = models.JSONField()
    progress = models.JSONField(null=True)
    result = models.JSONField(null=True)
    error = models.JSONField(null=True)
    attempts = models.IntegerField(default=0)
    last_attempt = models.IntegerField()
    # Pending: the end of its backoff. Running: the end of its lease.
    free_at = models.DateTimeField()
    # When the sweeper sends it again. Null once it has ended.
    resend_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["realm_id", "created_at"], name="operation_listed"),
            models.Index(fields=["resend_at"], condition=models.Q(resend_at__isnull=False), name="operation_open"),
        ]

    @property
    def ended(self) -> bool:
        return self.status not in OPEN


OPEN = (Operation.Status.PENDING, Operation.Status.RUNNING)
ERASURE = "erasure"


class StoredReply(models.Model):
    """The first reply to a request with an Idempotency-Key."""

    id = models.UUIDField(primary_key=True)
    project_id = models.UUIDField()
    request_digest = models.TextField()
    status = models.IntegerField()
    body = models.BinaryField()
    mentions = ArrayField(models.UUIDField(), default=list)
    """The records that it names, and the digests of the ids that it or its request carries. Erasure finds it so."""
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        indexes = [GinIndex(fields=["mentions"], name="reply_mentions")]


class Tombstone(models.Model):
    """That some ids were erased from a project. It holds only their keyed digest."""

    erasure_id = models.UUIDField()
    project_id = models.UUIDField()
    digest = models.TextField()
    erased_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["erasure_id", "project_id"], name="tombstone_once")]
        indexes = [models.Index(fields=["project_id", "erased_at"], name="tombstone_since")]
