"""Saved cases and recorded runs. Each text is in a row with the scope that it may quote, so that erasure finds it."""

from uuid import uuid4

from django.db import models

from keepwell.core.rows import ScopedRow
from keepwell.writing.conversations.models import Message
from keepwell.writing.documents.models import Version


class SavedCase(ScopedRow):
    id = models.UUIDField(primary_key=True, default=uuid4)
    name = models.TextField()
    step = models.JSONField()
    """The search or context step as a suite writes it, without its scope and its expectations."""
    expected = models.IntegerField(default=1)
    """How many expectations it was saved with."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["realm_id", "created_at"], name="savedcase_listed")]

    @property
    def is_whole(self) -> bool:
        """Returns whether every expectation remains. One is deleted along with the record that it quotes."""
        return len(self.expectations.all()) >= self.expected


class Expectation(ScopedRow):
    """A text that must or must not come back.

    It has the quoted record's scope, which may have more ids than the case's.
    """

    case = models.ForeignKey(SavedCase, models.CASCADE, related_name="expectations")
    wanted = models.BooleanField()
    text = models.TextField()
    memory_id = models.UUIDField(null=True, db_index=True)
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["realm_id"], name="expectation_realm")]


class Run(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    project_id = models.UUIDField()
    suite = models.TextField()
    passed = models.IntegerField()
    cases = models.IntegerField()
    stages = models.JSONField()
    setting = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "evaluation run"
        indexes = [models.Index(fields=["project_id", "created_at"], name="evaluationrun_listed")]

    @property
    def percent(self) -> float:
        return 100 * self.passed / self.cases


class Failure(ScopedRow):
    of = models.ForeignKey(Run, models.CASCADE, related_name="failures")
    case = models.ForeignKey(SavedCase, models.CASCADE, null=True)
    expectation = models.ForeignKey(Expectation, models.CASCADE, null=True)
    """The expectation that `cause` quotes."""
    name = models.TextField()
    stage = models.TextField()
    cause = models.TextField()

    class Meta:
        verbose_name = "evaluation failure"
        indexes = [models.Index(fields=["realm_id"], name="failure_realm")]
