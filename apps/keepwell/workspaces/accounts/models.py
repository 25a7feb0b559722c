"""People and what ties them to workspaces. All of it lives in the public schema."""

from uuid import uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from keepwell.core.actor import Role
from keepwell.workspaces.projects.models import Key
from keepwell.workspaces.tenants.models import Workspace


class Person(AbstractBaseUser):
    id = models.UUIDField(primary_key=True, default=uuid4)
    email = models.EmailField(unique=True)
    # Only an inviter on a server without mail says that the address is this person's.
    vouched_for = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager()

    USERNAME_FIELD = "email"


class MemberRole(models.TextChoices):
    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"
    OWNER = "owner"


KEY_ROLES: dict[str, Role] = dict(zip(MemberRole.values, Role, strict=True))


class Membership(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    person = models.ForeignKey(Person, models.CASCADE, related_name="memberships")
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships")
    role = models.TextField(choices=MemberRole.choices)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "person"], name="one_membership")]


class PersonKey(models.Model):
    """Marks a key that has no secret. It signs what one person does in one project, and outlives them."""

    key = models.OneToOneField(Key, models.CASCADE, primary_key=True, related_name="holder")
    person = models.ForeignKey(Person, models.CASCADE)


class Invitation(models.Model):
    """The row goes when the invitation is accepted or revoked."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE)
    email = models.EmailField()
    role = models.TextField(choices=MemberRole.choices)
    digest = models.TextField(unique=True)
    inviter = models.ForeignKey(Person, models.CASCADE, null=True)
    key = models.ForeignKey(Key, models.CASCADE, null=True)
    """The key that sent it, if no person did."""
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "email"], name="one_invitation")]


class SignInLink(models.Model):
    digest = models.TextField(primary_key=True)
    person = models.ForeignKey(Person, models.CASCADE)
    expires_at = models.DateTimeField()


class Notice(models.Model):
    """An e-mail to an owner that has yet to be sent."""

    membership = models.ForeignKey(Membership, models.CASCADE)
    subject = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)


class CacheEntry(models.Model):
    """The table of Django's database cache, where all web processes count attempts to sign in."""

    cache_key = models.CharField(primary_key=True, max_length=255)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
