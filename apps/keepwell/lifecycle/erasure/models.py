"""The record of an erasure of ids. It holds keyed digests and counts, and nothing that a caller wrote."""

from django.contrib.postgres.fields import ArrayField
from django.db import models


class Erasure(models.Model):
    id = models.UUIDField(primary_key=True)
    """Also its operation's."""
    project_id = models.UUIDField()
    digests = ArrayField(models.TextField())
    """Of each combination of its ids, by which a bound key or a search finds it."""
    counts = models.JSONField(default=dict)
    """What it has removed so far. These commit with each batch, so a crash loses none."""
    receipt = models.JSONField(null=True)
    created_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["project_id", "created_at"], name="erasure_listed")]
