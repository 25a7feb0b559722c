"""Makes and revokes keys. Who may do so is for `granting` to say."""

import secrets
from contextlib import suppress
from typing import Annotated
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from keepwell.core.actor import Actor, Role
from keepwell.core.crypto import digest_of
from keepwell.core.errors import Conflict, Invalid, NotFound
from keepwell.core.shapes import Flag, Instant, Name, Shape
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.lookup import operator_of
from keepwell.workspaces.projects.models import Key, Project
from keepwell.workspaces.tenants.context import in_workspace

PREFIX_LENGTH = 11


class NewKey(Shape):
    role: Role = Role.AGENT
    name: Name | None = None
    user_id: Name | None = None
    agent_id: Name | None = None
    run_id: Name | None = None
    namespaces: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    expires_at: Instant | None = None
    teammate: Flag = False
    """Opens the project record to a key, or an MCP call, that is bound to a user. It is never inherited."""


@transaction.atomic
def create_key(project: Project, new: NewKey, *, by: Actor | None = None) -> tuple[Key, str]:
    """Returns the row and the secret, which is not stored. Without `by`, the server's operator acts."""
    actor = by or operator_of(project)
    key, secret = store_key(actor, project.id, new)
    audit(actor, "key.created", key, teammate=key.teammate)
    return key, secret


def store_key(by: Actor, project_id: UUID, new: NewKey, *, short_lived: bool = False) -> tuple[Key, str]:
    if new.expires_at and new.expires_at <= timezone.now():
        raise Invalid.field("expires_at", "is in the past")
    secret = f"kw_{secrets.token_hex(24)}"
    key = Key.objects.create(
        project_id=project_id,
        digest=digest_of(secret),
        prefix=secret[:PREFIX_LENGTH],
        created_by_id=by.key_id,
        short_lived=short_lived,
        expires_at=new.expires_at,
        **new.model_dump(mode="json", include=set(NewKey.model_fields) - {"expires_at"}, exclude_none=True),
    )
    return key, secret


def find_key(reference: str) -> Key:
    """`reference` is a key's id, its listed prefix, or the key itself."""
    match = Q(prefix=reference) | Q(digest=digest_of(reference))
    with suppress(ValueError):
        match = Q(id=UUID(reference))
    found = list(Key.objects.filter(match).exclude(prefix="")[:2])
    if not found:
        raise NotFound("No key has that id or prefix.")
    if len(found) > 1:
        raise Conflict("Several keys have that prefix; give the id.")
    return found[0]


def revoke_key(reference: str) -> Key:
    key = find_key(reference)
    return revoke(operator_of(key.project), key)


@transaction.atomic
def revoke(actor: Actor, key: Key) -> Key:
    if Key.objects.filter(id=key.id, revoked_at=None).update(revoked_at=timezone.now()):
        audit(actor, "key.revoked", key)
    key.refresh_from_db()
    return key


@transaction.atomic
def mark(actor: Actor, key: Key, *, teammate: bool) -> Key:
    """Sets or clears the mark of a teammate's key."""
    if not key.prefix or key.status != "active":
        raise Conflict("Only a key that still opens the API can be marked.", code="key_ended")
    if Key.objects.filter(id=key.id).exclude(teammate=teammate).update(teammate=teammate):
        audit(actor, "key.marked" if teammate else "key.unmarked", key)
    if key.user_id and not teammate:
        # A short-lived key has no more than the one that minted it.
        Key.objects.filter(created_by=key, short_lived=True, teammate=True).update(teammate=False)
    key.refresh_from_db()
    return key


def audit(actor: Actor, event: str, key: Key, **details: object) -> None:
    with in_workspace(actor.workspace_id):
        log.record(
            actor, event, realm_id=key.project_id, subject_id=key.id, role=key.role, prefix=key.prefix, **details
        )
