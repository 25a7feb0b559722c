"""An event in the audit log. It holds ids and names of our own, never users' text."""

from uuid import uuid4

from django.db import models


class AuditEvent(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    realm_id = models.UUIDField()
    event = models.TextField()
    role = models.TextField()
    key_id = models.UUIDField(null=True)
    subject_id = models.UUIDField(null=True)
    details = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["realm_id", "created_at"], name="audit_listed")]
