"""Keeps the list of revocations outside the database: a copy of each audit event that took access away.

It is stored beside the list of erasures. Its records are not signed, since they grant nothing and must outlast a lost
secret key.
"""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q
from pydantic import BaseModel, ConfigDict, ValidationError

from keepwell.core import storage
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.erasure import erasure_list
from keepwell.workspaces.audit.models import AuditEvent
from keepwell.workspaces.tenants.context import current_schema

_EVENTS = (
    "key.revoked",
    "key.rotated",
    "key.unmarked",
    "member.removed",
    "member.role_changed",
    "invitation.revoked",
    "webhook.deleted",
    "webhook.disabled",
    "webhook.changed",
)
# A member who was added by an invitation has used it up.
_LISTED = Q(event__in=_EVENTS) | Q(event="member.added", details__has_key="invitation")


class Revocation(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)

    id: UUID
    realm_id: UUID
    event: str
    role: str
    key_id: UUID | None
    subject_id: UUID
    details: JsonObject
    created_at: datetime


def append_on_commit(instance: AuditEvent, **_signal: object) -> None:
    """Lists an audit event that takes access away, once it commits.

    A storage that is unavailable must not stop a revocation, so `catch_up` writes what is missed here.
    """
    if instance.event in _EVENTS or (instance.event == "member.added" and "invitation" in instance.details):
        workspace_id = UUID(current_schema().removeprefix("ws_"))
        transaction.on_commit(lambda: _append(workspace_id, Revocation.model_validate(instance)), robust=True)


def catch_up(workspace_id: UUID) -> None:
    """Lists the events that are only in the audit log, as all of release 0.1.0's are. Call it in the workspace."""
    events = list(AuditEvent.objects.filter(_LISTED).values(*Revocation.model_fields))
    listed = _paths(workspace_id) if events else {}
    for event in events:
        if str(event["id"]) not in listed:
            _append(workspace_id, Revocation.model_validate(event))


def unknown_to_database(workspace_id: UUID) -> tuple[list[Revocation], list[str]]:
    """Returns the listed revocations that the audit log lacks, oldest first, and a sentence for each damaged one.

    Call it in the workspace.
    """
    listed = _paths(workspace_id)
    known = set(map(str, AuditEvent.objects.filter(_LISTED).values_list("id", flat=True))) if listed else set()
    revocations = []
    unreadable = []
    for id_ in listed.keys() - known:
        if revocation := _first_readable(listed[id_]):
            revocations.append(revocation)
        else:
            unreadable.append(f"{listed[id_][0]}: This record of a revocation is damaged.")
    return sorted(revocations, key=lambda one: one.created_at), unreadable


def _append(workspace_id: UUID, revocation: Revocation) -> None:
    path = f"{_folder(workspace_id)}/{revocation.id}.{uuid4().hex[:8]}.json"
    erasure_list.write(path, revocation.model_dump_json().encode())


def _first_readable(paths: Collection[str]) -> Revocation | None:
    for path in paths:
        with storage.opened(path) as file:
            try:
                return Revocation.model_validate_json(file.read())
            except ValidationError:
                continue
    return None


def _paths(workspace_id: UUID) -> dict[str, list[str]]:
    """Returns the records' paths by their event's id. Two processes may each have written a copy."""
    found: dict[str, list[str]] = {}
    for path in storage.walk(_folder(workspace_id)):
        found.setdefault(path.rpartition("/")[2].partition(".")[0], []).append(path)
    return found


def _folder(workspace_id: UUID) -> str:
    return f"{erasure_list.FOLDER}/access/{workspace_id}"
