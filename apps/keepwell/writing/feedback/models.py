"""Feedback, and the memories that it is about."""

from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes
from keepwell.writing.feedback.sketches import Sketched


class Feedback(ScopedRow, Sketched):
    """One piece of feedback. Its scope is the one that gave it, which may be narrower than that of its memories."""

    # The id is derived from who said it and of what, so that saying it again replaces it and does not add up.
    id = models.UUIDField(primary_key=True)
    recall_id = models.UUIDField(null=True)
    key_id = models.UUIDField(null=True)
    signal = models.TextField()
    reward = models.FloatField(null=True)
    reason = models.TextField(default="")
    review_id = models.UUIDField(null=True)
    imported_by = models.UUIDField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "feedback"
        indexes = [*scope_indexes("feedback"), models.Index(fields=["realm_id", "created_at"], name="feedback_listed")]


class Subject(models.Model):
    """One memory that a piece of feedback is about."""

    feedback = models.ForeignKey(Feedback, models.CASCADE, related_name="subjects")
    memory_id = models.UUIDField(db_index=True)
    place = models.IntegerField()
    """The memory's position among the results of the recall, from 0."""

    class Meta:
        verbose_name = "feedback subject"
