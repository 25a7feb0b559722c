"""Consolidation's own bookkeeping. None of it holds text, and all of it but the watermark carries its scope."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from keepwell.core.rows import ScopedRow


class Watermark(models.Model):
    """The last ledger entry of a realm that has been collected into the backlog."""

    realm_id = models.UUIDField(primary_key=True)
    number = models.BigIntegerField(default=0)


class Watched(ScopedRow):
    """Consolidation's record of one memory. The rows that have a stage are the backlog."""

    class Stage(models.IntegerChoices):
        TIDY = 1
        OBSERVE = 2

    memory_id = models.UUIDField(primary_key=True)
    namespace = models.TextField()
    entry = models.BigIntegerField()
    """The number of the memory's latest ledger entry."""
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
    """One lookup key of a memory in force.

    Memories that share a key are worth comparing. A key is a hash that includes the scope and the namespace.
    """

    scope_digest = models.UUIDField(db_index=True)
    key = models.BigIntegerField()
    memory_id = models.UUIDField()
    said_at = models.DateTimeField()
    occasion = models.BigIntegerField(null=True)
    """If the key is a word that may be a theme, a hash of the conversation and the day of the memory."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory_id", "key"], name="clue_once")]
        indexes = [models.Index(fields=["key", "-said_at"], name="clue_key")]


class Theme(ScopedRow):
    """A word that recurs in a scope namespace, the memories that have it, and the observation made of them."""

    namespace = models.TextField()
    key = models.BigIntegerField()
    members = ArrayField(models.UUIDField())
    occasions = models.IntegerField()
    fingerprint = models.BigIntegerField()
    """A hash of the evidence as it was, so that the same evidence is not considered twice."""
    observation_id = models.UUIDField(null=True)
    """Null if the LLM drew no conclusion, or policy refused the observation."""

    class Meta:
        indexes = [models.Index(fields=["scope_digest"], name="theme_scope")]
