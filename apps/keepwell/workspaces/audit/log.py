"""Writes and reads the audit log."""

from uuid import UUID

from django.db.models import QuerySet

from keepwell.core.actor import Actor
from keepwell.workspaces.audit.models import AuditEvent


def record(
    actor: Actor, event: str, /, *, realm_id: UUID | None = None, subject_id: UUID | None = None, **details: object
) -> None:
    AuditEvent.objects.create(
        realm_id=realm_id or actor.project_id,
        event=event,
        role=actor.role,
        key_id=actor.key_id,
        subject_id=subject_id,
        details=details,
    )


def events(actor: Actor) -> QuerySet[AuditEvent]:
    actor.require_whole_project("Reading the audit log")
    return AuditEvent.objects.filter(realm_id__in=actor.realms)
