"""Issues, checks and revokes keys."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import Annotated
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from keepwell.audit import log
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, Invalid, NotFound, Unauthenticated
from keepwell.core.scope import Scope
from keepwell.core.shapes import Instant, Name, Shape
from keepwell.projects.lookup import operator_of
from keepwell.projects.models import Key, Project
from keepwell.tenants.context import in_workspace

PREFIX_LENGTH = 11
# Noting every use would make a busy key's row the bottleneck.
LAST_USE_PRECISION = timedelta(minutes=1)


class NewKey(Shape):
    role: Role = Role.AGENT
    name: Name | None = None
    user_id: Name | None = None
    agent_id: Name | None = None
    run_id: Name | None = None
    namespaces: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    expires_at: Instant | None = None


@transaction.atomic
def create_key(project: Project, new: NewKey) -> tuple[Key, str]:
    """The row, and the secret, which is not kept."""
    if new.expires_at and new.expires_at <= timezone.now():
        raise Invalid.field("expires_at", "is in the past")
    secret = f"kw_{secrets.token_hex(24)}"
    key = Key.objects.create(
        project=project,
        digest=_digest(secret),
        prefix=secret[:PREFIX_LENGTH],
        **new.model_dump(mode="json", exclude_none=True),
    )
    _audit("key.created", key)
    return key, secret


@transaction.atomic
def revoke_key(reference: str) -> Key:
    """`reference` is a key's id, its listed prefix, or the key itself."""
    match = Q(prefix=reference) | Q(digest=_digest(reference))
    with suppress(ValueError):
        match = Q(id=UUID(reference))
    found = list(Key.objects.filter(match)[:2])
    if not found:
        raise NotFound("No key has that id or prefix.")
    if len(found) > 1:
        raise Conflict("Several keys have that prefix; give the id.")
    key = found[0]
    if key.revoked_at is None:
        key.revoked_at = timezone.now()
        key.save(update_fields=["revoked_at"])
        _audit("key.revoked", key)
    return key


def authenticate(secret: str) -> Actor:
    # Plain SQL: this runs on every request, and building the query costs more than running it.
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT k.id, p.workspace_id, p.id, role, user_id, agent_id, run_id, namespaces,
                      expires_at, revoked_at, last_used_at
               FROM public.projects_key k JOIN public.projects_project p ON p.id = k.project_id WHERE digest = %s""",
            [_digest(secret)],
        )
        row = cursor.fetchone()
    if row is None:
        raise Unauthenticated("This key is not known.", code="invalid_key")
    key_id, workspace_id, project_id, role, *bound, namespaces, expires_at, revoked_at, last_used_at = row
    now = timezone.now()
    if revoked_at:
        raise Unauthenticated("This key has been revoked.", code="revoked_key")
    if expires_at and expires_at <= now:
        raise Unauthenticated("This key has expired.", code="expired_key")
    if last_used_at is None or now - last_used_at > LAST_USE_PRECISION:
        Key.objects.filter(id=key_id).update(last_used_at=now)
    return Actor(workspace_id, project_id, Role(role), key_id, Scope(*bound), tuple(namespaces))


def _audit(event: str, key: Key) -> None:
    with in_workspace(key.project.workspace_id):
        log.record(operator_of(key.project), event, subject_id=key.id, role=key.role, prefix=key.prefix)


def _digest(secret: str) -> str:
    # A key has 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
