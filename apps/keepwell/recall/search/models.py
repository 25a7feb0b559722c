"""The log of recalls. It holds ids, scores and a sketch of the query: no text, of the query or of any result."""

from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes
from keepwell.writing.feedback.sketches import Sketched


class LoggedRecall(ScopedRow, Sketched):
    id = models.UUIDField(primary_key=True)
    key_id = models.UUIDField(null=True)
    kind = models.TextField()
    as_of = models.DateTimeField(null=True)
    known_at = models.DateTimeField(null=True)
    results = models.JSONField()
    milliseconds = models.FloatField()
    degraded = models.BooleanField()
    """Whether it went on without a stage that failed."""
    created_at = models.DateTimeField()
    keep_until = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["realm_id", "created_at"], name="recall_listed"), *scope_indexes("recall")]


class RecallCount(models.Model):
    """One bucket of a latency histogram: how many of a project's recalls in one hour took about equally long."""

    realm_id = models.UUIDField()
    hour = models.DateTimeField()
    bucket = models.IntegerField()
    recalls = models.IntegerField()
    degraded = models.IntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["realm_id", "hour", "bucket"], name="recall_count_once")]
