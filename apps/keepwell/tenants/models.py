"""The workspace."""

from uuid import uuid4

from django.db import models
from django_tenants.models import TenantMixin


class Workspace(TenantMixin):  # type: ignore[misc]
    id = models.UUIDField(primary_key=True, default=uuid4)
    name = models.TextField(unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects: "models.Manager[Workspace]" = models.Manager()
