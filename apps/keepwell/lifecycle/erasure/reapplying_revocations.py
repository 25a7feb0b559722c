"""Applies the list of revocations to a database that may have been restored from before them.

It only ever takes access away. What was granted since the backup, perhaps by an intruder, is not granted again.
"""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal

from keepwell.lifecycle.erasure import revocation_list
from keepwell.lifecycle.erasure.revocation_list import Revocation
from keepwell.workspaces.accounts.models import KEY_ROLES, Invitation, Membership
from keepwell.workspaces.audit.models import AuditEvent
from keepwell.workspaces.projects.models import Key, Project
from keepwell.workspaces.tenants.context import in_workspace, workspace_ids

webhook_revoked = Signal()
"""This is sent with a `revocation` that concerns a webhook. A receiver says whether it found something to stop."""


@dataclass
class Revoked:
    applied: list[Revocation] = field(default_factory=list)
    """The revocations that found something to take away."""
    unreadable: list[str] = field(default_factory=list)


def reapply() -> Revoked:
    done = Revoked()
    for workspace_id in workspace_ids():
        with in_workspace(workspace_id):
            revocation_list.catch_up(workspace_id)
            revocations, unreadable = revocation_list.unknown_to_database(workspace_id)
            done.unreadable += unreadable
            realms = {workspace_id, *Project.objects.filter(workspace=workspace_id).values_list("id", flat=True)}
            for revocation in revocations:
                if revocation.realm_id in realms and _apply_once(workspace_id, revocation):
                    done.applied.append(revocation)
    return done


@transaction.atomic
def _apply_once(workspace_id: UUID, revocation: Revocation) -> bool:
    """Applies a revocation and puts it back into the audit log, which tells the next start that it is done."""
    applied = _apply(workspace_id, revocation)
    # `save` would send the signal that lists it a second time.
    AuditEvent.objects.bulk_create([AuditEvent(**dict(revocation))], ignore_conflicts=True)
    AuditEvent.objects.filter(id=revocation.id).update(created_at=revocation.created_at)
    return applied


def _apply(workspace_id: UUID, revocation: Revocation) -> bool:
    subject_id = revocation.subject_id
    details = revocation.details
    keys = Key.objects.filter(project_id=revocation.realm_id)
    invitations = Invitation.objects.filter(workspace_id=workspace_id)
    match revocation.event:
        case "key.revoked":
            return bool(keys.filter(id=subject_id, revoked_at=None).update(revoked_at=revocation.created_at))
        case "key.rotated":
            end = datetime.fromisoformat(details["expires_at"])
            outlasting = keys.filter(Q(expires_at=None) | Q(expires_at__gt=end), id=subject_id)
            return bool(outlasting.update(expires_at=end))
        case "key.unmarked":
            minted = Q(created_by=subject_id, created_by__user_id__gt="", short_lived=True)
            return bool(keys.filter(Q(id=subject_id) | minted, teammate=True).update(teammate=False))
        case "invitation.revoked":
            return bool(invitations.filter(id=subject_id).delete()[0])
        case "member.added":
            return bool(invitations.filter(id=details["invitation"]).delete()[0])
        case "member.removed" | "member.role_changed":
            return _lower_member(workspace_id, revocation)
        case "webhook.deleted" | "webhook.disabled" | "webhook.changed":
            return any(stopped for _, stopped in webhook_revoked.send(Revocation, revocation=revocation))
    return False


def _lower_member(workspace_id: UUID, revocation: Revocation) -> bool:
    """Removes a member or lowers their role, even if they are the last owner. The operator can add another."""
    membership = Membership.objects.filter(workspace_id=workspace_id, person_id=revocation.subject_id).first()
    if membership is None or membership.created_at > revocation.created_at:
        return False
    # The keys and invitations that went with the member have revocations of their own.
    if revocation.event == "member.removed":
        membership.delete()
        return True
    role = revocation.details["role"]
    if KEY_ROLES[role].rank >= KEY_ROLES[membership.role].rank:
        return False
    membership.role = role
    membership.save(update_fields=["role"])
    return True
