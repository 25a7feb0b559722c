"""Checks an API key, and finds who is calling. Every interface that takes a key comes through here."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import connection
from django.http import HttpRequest
from django.utils import timezone

from keepwell.core.actor import Actor, Role
from keepwell.core.crypto import digest_of
from keepwell.core.errors import Unauthenticated
from keepwell.core.scope import Scope
from keepwell.core.tracing import current_trace
from keepwell.workspaces.projects.models import Key

# Noting every use would make a busy key's row the bottleneck.
LAST_USE_PRECISION = timedelta(minutes=1)


def caller(request: HttpRequest, *, schemes: Sequence[str] = ("Bearer",)) -> Actor:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.capitalize() not in schemes or not secret.strip():
        raise Unauthenticated(f"Send a key, as `Authorization: {schemes[0]} kw_...`.")
    actor = authenticate(secret.strip())
    current_trace().workspace_id = actor.workspace_id
    return actor


def authenticate(secret: str) -> Actor:
    # Plain SQL: this runs on every request, and building the query costs more than running it.
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT k.id, p.workspace_id, k.project_id, k.role, k.user_id, k.agent_id, k.run_id, k.namespaces,
                      k.teammate, least(k.expires_at, parent.expires_at) AS expires_at,
                      least(k.revoked_at, parent.revoked_at) AS revoked_at, k.last_used_at
               FROM public.projects_key k JOIN public.projects_project p ON p.id = k.project_id
               LEFT JOIN public.projects_key parent ON k.short_lived AND parent.id = k.created_by_id
               WHERE k.digest = %s""",
            [digest_of(secret)],
        )
        row = cursor.fetchone()
    if row is None:
        raise Unauthenticated("This key is not known.", code="invalid_key")
    key_id, workspace_id, project_id, role, *bound, namespaces, teammate, expires_at, revoked_at, last_used_at = row
    now = timezone.now()
    if revoked_at:
        raise Unauthenticated("This key has been revoked.", code="revoked_key")
    if expires_at and expires_at <= now:
        raise Unauthenticated("This key has expired.", code="expired_key")
    if last_used_at is None or now - last_used_at > LAST_USE_PRECISION:
        Key.objects.filter(id=key_id).update(last_used_at=now)
    return Actor(workspace_id, project_id, Role(role), key_id, Scope(*bound), tuple(namespaces), teammate=teammate)
