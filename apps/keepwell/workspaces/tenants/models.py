"""The workspace."""

from uuid import uuid4

from django.db import models
from django.db.models.signals import post_delete
from django_tenants.models import TenantMixin
from django_tenants.signals import tenant_delete_callback

# It listens to every table, which makes each `QuerySet.delete()` load its rows. Erasure drops schemas itself.
post_delete.disconnect(tenant_delete_callback)


class Workspace(TenantMixin):  # type: ignore[misc]
    id = models.UUIDField(primary_key=True, default=uuid4)
    name = models.TextField(unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    auto_create_schema = False
    objects: "models.Manager[Workspace]" = models.Manager()
