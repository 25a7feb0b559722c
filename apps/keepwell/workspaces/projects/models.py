"""Projects, keys and request counts. They live in the public schema, since a key is what finds the workspace."""

from datetime import datetime
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from keepwell.core.scope import Scope
from keepwell.workspaces.tenants.models import Workspace

# The short-lived keys that `short_lived.tidy` has not stripped yet.
UNTIDIED = models.Q(short_lived=True) & ~models.Q(prefix="")
# How the digest starts once a key's user is erased. It tells that all which the key wrote was that user's.
ERASED_USER = "erased user "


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
    # Empty for a row that no secret opens, which is there only to say who did something.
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
    # Whoever was shown the secret. Null for a command on the server.
    created_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="made", db_index=False)
    # Such a key works only while the one that made it does.
    short_lived = models.BooleanField(default=False)
    replaced_by = models.UUIDField(null=True)
    # The project record stays open to it where it, or an MCP call, is bound to a user.
    teammate = models.BooleanField(default=False, db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["created_by", "expires_at"], name="key_made"),
            models.Index(fields=["project", "short_lived", "created_at"], name="key_listed"),
            models.Index(fields=["expires_at"], condition=UNTIDIED, name="key_untidied"),
        ]

    @property
    def bound(self) -> Scope:
        return Scope(self.user_id, self.agent_id, self.run_id)

    @property
    def ends_at(self) -> datetime | None:
        return min((key.expires_at for key in self._needed if key.expires_at), default=None)

    @property
    def status(self) -> str:
        if any(key.revoked_at for key in self._needed):
            return "revoked"
        if self.ends_at and self.ends_at <= timezone.now():
            return "expired"
        return "active"

    @property
    def _needed(self) -> list["Key"]:
        """Lists the keys that must all be valid for this one to work."""
        return [self, self.created_by] if self.short_lived and self.created_by else [self]


class RateWindow(models.Model):
    """A workspace's requests in its current minute. The table is unlogged, so no count waits for the disk."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, db_constraint=False)
    ends_at = models.DateTimeField()
    used = models.IntegerField()


class LlmChoice(models.Model):
    """A project without one uses the server's LLM, if there is one."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    enabled = models.BooleanField(default=True)
    url = models.TextField(default="")
    model = models.TextField(default="")
    sealed_key = models.BinaryField(default=b"")
    instructions = models.TextField(default="")
    # The keys that gave the URL and its API key. Text goes there only while all of them have access.
    set_by = ArrayField(models.UUIDField(), default=list)
