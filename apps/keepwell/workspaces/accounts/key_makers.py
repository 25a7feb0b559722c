"""Keeps each key traceable to the person who made it, so that removing the person can revoke it."""

from uuid import UUID

from keepwell.workspaces.accounts import members
from keepwell.workspaces.accounts.models import Membership
from keepwell.workspaces.projects.models import Key, Project


def reassign_keys_made_in(project: Project) -> None:
    """Gives another maker to the keys that this project's keys made elsewhere. Call it before deleting the project."""
    for key in Key.objects.filter(created_by__project=project).exclude(project=project):
        Key.objects.filter(id=key.id).update(created_by=_nearest_outside(key, project))


def _nearest_outside(key: Key, project: Project) -> UUID | None:
    maker = key.created_by
    while maker and maker.project_id == project.id:
        if member := Membership.objects.filter(workspace=project.workspace_id, person__personkey__key=maker).first():
            return members.actor_for(member, key.project).key_id
        maker = maker.created_by
    return maker.id if maker else None
