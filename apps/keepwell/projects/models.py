"""Projects and keys. Both live in the public schema, since a key is what finds the workspace."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from keepwell.core.scope import Scope
from keepwell.tenants.models import Workspace


class Project(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE)
    name = models.TextField()
    settings = models.JSONField(default=dict)
    branched_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="branches")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="project_name")]


class Key(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE)
    name = models.TextField(default="")
    digest = models.TextField(unique=True)
    prefix = models.TextField()
    role = models.TextField()
    user_id = models.TextField(default="")
    agent_id = models.TextField(default="")
    run_id = models.TextField(default="")
    namespaces = ArrayField(models.TextField(), default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    @property
    def bound(self) -> Scope:
        return Scope(self.user_id, self.agent_id, self.run_id)

    @property
    def status(self) -> str:
        expired = self.expires_at and self.expires_at <= timezone.now()
        return "revoked" if self.revoked_at else "expired" if expired else "active"


class LlmChoice(models.Model):
    """A project without one uses the server's LLM, if there is one."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    enabled = models.BooleanField(default=True)
    url = models.TextField(default="")
    model = models.TextField(default="")
    sealed_key = models.BinaryField(default=b"")
    instructions = models.TextField(default="")
