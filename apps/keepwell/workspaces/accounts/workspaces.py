"""Creates a workspace for a person."""

from django.conf import settings

from keepwell.core.database import lock
from keepwell.core.errors import Conflict
from keepwell.workspaces.accounts import members
from keepwell.workspaces.accounts.models import MemberRole, Membership, Person
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants import provisioning
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.models import Workspace


def create(person: Person, name: str) -> Workspace:
    """The workspace gets a project `default`, and the person as its owner. A crash leaves none of it."""
    name = provisioning.clean_name(name, field="name")
    with provisioning.exclusive_transaction():
        lock(f"person {person.id}")
        if person.memberships.filter(role=MemberRole.OWNER).count() >= settings.WORKSPACES_PER_PERSON:
            raise Conflict(
                f"On this server, a person may own at most {settings.WORKSPACES_PER_PERSON} workspaces.",
                code="too_many_workspaces",
            )
        # The server's own commands and its first key go to `default`, whoever made it.
        workspace = None if name == "default" else provisioning.new_workspace(name)
        if workspace is None:
            raise Conflict(f"The name {name!r} is taken; choose another.", code="workspace_exists")
        project = Project.objects.create(workspace=workspace, name="default")
        membership = Membership.objects.create(person=person, workspace=workspace, role=MemberRole.OWNER)
        actor = members.actor_for(membership, project)
        with in_workspace(workspace.id):
            log.record(actor, "workspace.created", realm_id=workspace.id, subject_id=person.id)
    return workspace
