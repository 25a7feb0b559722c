"""Rule sets, the decisions that they led to, what awaits review, and which entries are undone."""

from uuid import uuid4

from django.db import models

from keepwell.core.rows import ScopedRow


class RuleSetVersion(models.Model):
    realm_id = models.UUIDField()
    version = models.IntegerField()
    rules = models.JSONField()
    created_by = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["realm_id", "version"], name="rule_set_version")]


class Decision(ScopedRow):
    id = models.UUIDField(primary_key=True, default=uuid4)
    action = models.TextField()
    effect = models.TextField()
    rule = models.TextField()
    memory_id = models.UUIDField(null=True)
    namespace = models.TextField()
    kind = models.TextField()
    origin = models.TextField()
    actor = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["realm_id", "created_at"], name="decision_listed"),
            models.Index(fields=["memory_id"], name="decision_memory"),
        ]


class Review(ScopedRow):
    """A review is a write that policy held.

    For `create`, the memory exists and is pending. Otherwise the memory is untouched, and `change` has what was asked.
    """

    class Status(models.TextChoices):
        OPEN = "open"
        APPROVED = "approved"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    id = models.UUIDField(primary_key=True, default=uuid4)
    status = models.TextField(default=Status.OPEN)
    action = models.TextField()
    memory_id = models.UUIDField()
    memory_version = models.IntegerField()
    namespace = models.TextField()
    origin = models.TextField()
    change = models.JSONField()
    rule = models.TextField()
    requested_by = models.JSONField()
    author = models.TextField(default="", db_default="")
    """For a proposed decision or rule, the user that the call was bound to. Erasing that user removes it."""
    created_at = models.DateTimeField(auto_now_add=True)
    decided_by = models.JSONField(null=True)
    decided_at = models.DateTimeField(null=True)
    decided_reason = models.TextField(default="")

    class Meta:
        indexes = [
            models.Index(fields=["realm_id", "status", "created_at"], name="review_listed"),
            models.Index(fields=["memory_id"], name="review_memory"),
        ]

    @property
    def signs_off(self) -> bool:
        """Tells whether it is the review of a proposed decision or rule, to which approval gives origin `admin`."""
        return self.action == "create" and "sign_off" in self.change

    @property
    def quotes_deleted(self) -> bool:
        """Tells whether it may show its memory though that is deleted, as the record of what was rejected."""
        return self.action == "create" and self.status == self.Status.REJECTED

    def reopen(self) -> None:
        """Forgets its decision. The caller saves it."""
        self.status = self.Status.OPEN
        self.decided_at = None
        self.decided_by = None
        self.decided_reason = ""


class UndoMark(models.Model):
    """A mark says whether an undo leaves one ledger entry out.

    The latest mark of an entry counts, so an undo is undone by adding the opposite marks.
    """

    realm_id = models.UUIDField()
    memory_id = models.UUIDField(db_index=True)
    number = models.BigIntegerField()
    left_out = models.BooleanField()
    operation_id = models.UUIDField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["realm_id", "number", "id"], name="undo_mark_latest")]
