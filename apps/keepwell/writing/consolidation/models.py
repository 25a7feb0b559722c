"""Consolidation's own bookkeeping. None of it holds text, and all of it but the watermark carries its scope."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from keepwell.core.rows import ScopedRow


class Watermark(models.Model):
    """The last ledger entry of a realm that has been sorted into its scope's backlog."""

    realm_id = models.UUIDField(primary_key=True)
    number = models.BigIntegerField(default=0)


class Watched(ScopedRow):
    """A memory, and what consolidation still owes it. Those with a stage are their scope's backlog."""

    class Stage(models.IntegerChoices):
        TIDY = 1
        OBSERVE = 2

    memory_id = models.UUIDField(primary_key=True)
    namespace = models.TextField()
    entry = models.BigIntegerField()
    """The number of its latest ledger entry."""
    stage = models.SmallIntegerField(null=True)
    changed_at = models.DateTimeField()
    # Copied from the memory, for as long as the clock can still change its status.
    expires_at = models.DateTimeField(null=True)
    verified_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["realm_id", "scope_digest", "stage", "entry"],
                condition=Q(stage__isnull=False),
                name="watched_backlog",
            ),
            models.Index(fields=["realm_id", "expires_at"], condition=Q(expires_at__isnull=False), name="watched_ends"),
            models.Index(
                fields=["realm_id", "verified_at"], condition=Q(verified_at__isnull=False), name="watched_ages"
            ),
        ]


class Clue(models.Model):
    """Memories in force that share a key are worth comparing. A key is a hash, which includes scope and namespace."""

    scope_digest = models.UUIDField(db_index=True)
    key = models.BigIntegerField()
    memory_id = models.UUIDField()
    said_at = models.DateTimeField()
    occasion = models.BigIntegerField(null=True)
    """For a word that may be a theme: a hash of the conversation in which it was said."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory_id", "key"], name="clue_once")]
        indexes = [models.Index(fields=["key", "-said_at"], name="clue_key")]


class Theme(ScopedRow):
    """What was last made of the memories that share a word."""

    namespace = models.TextField()
    key = models.BigIntegerField()
    members = ArrayField(models.UUIDField())
    occasions = models.IntegerField()
    fingerprint = models.BigIntegerField()
    """Of the evidence as it was, so that the same evidence is not considered twice."""
    observation_id = models.UUIDField(null=True)
    """Null if the LLM saw nothing in it, or policy refused it."""

    class Meta:
        indexes = [models.Index(fields=["scope_digest"], name="theme_scope")]
