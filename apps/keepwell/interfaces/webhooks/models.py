"""Where a project's events are sent. Their deliveries are the outbox's rows, in `operations`."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from keepwell.workspaces.projects import access


class Endpoint(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    project_id = models.UUIDField(db_index=True)
    name = models.TextField()
    url = models.TextField()
    # The keys that gave the URL. Events go there only while all of them have access.
    set_by = ArrayField(models.UUIDField(), default=list)
    events = ArrayField(models.TextField())
    format = models.TextField()
    sealed_secret = models.BinaryField()
    sealed_old_secret = models.BinaryField()
    old_secret_until = models.DateTimeField(null=True)
    disabled_reason = models.TextField(default="")
    failing_since = models.DateTimeField(null=True)
    # When the present lease ends, or when the last one was released. One sender at a time keeps events in order.
    free_at = models.DateTimeField(default=timezone.now)
    expiries_told_to = models.DateTimeField()
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    @property
    def access_ended(self) -> bool:
        return access.has_ended(self.set_by)

    @property
    def enabled(self) -> bool:
        return not (self.disabled_reason or self.access_ended)
