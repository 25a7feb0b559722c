"""The log of recalls. It holds ids and scores: neither the query nor any result's text."""

from django.db import models

from keepwell.core.rows import ScopedRow


class LoggedRecall(ScopedRow):
    id = models.UUIDField(primary_key=True)
    key_id = models.UUIDField(null=True)
    kind = models.TextField()
    as_of = models.DateTimeField(null=True)
    known_at = models.DateTimeField(null=True)
    results = models.JSONField()
    created_at = models.DateTimeField()
    keep_until = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["realm_id", "created_at"], name="recall_listed")]
