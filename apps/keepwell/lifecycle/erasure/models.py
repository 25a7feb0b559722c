"""The record of an erasure of a user, an agent or a run. It holds keyed digests and counts, and no caller's text."""

from django.contrib.postgres.fields import ArrayField
from django.db import models


class Erasure(models.Model):
    id = models.UUIDField(primary_key=True)
    """This is also the id of its operation."""
    project_id = models.UUIDField()
    digests = ArrayField(models.TextField())
    """A digest of each combination of its ids, by which a bound key or a search finds it."""
    counts = models.JSONField(default=dict)
    """What it has removed so far. These commit with each batch, so a crash loses none."""
    receipt = models.JSONField(null=True)
    created_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["project_id", "created_at"], name="erasure_listed")]
