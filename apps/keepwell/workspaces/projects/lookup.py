"""Finds or makes a project by the names that people type."""

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import NotFound
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.models import Workspace
from keepwell.workspaces.tenants.provisioning import clean_name, ensure_workspace


def find_workspace(name: str) -> Workspace:
    found = Workspace.objects.filter(name=clean_name(name, field="workspace")).first()
    if found is None:
        raise NotFound(f"There is no workspace named {name!r}.")
    return found


def find_project(workspace: str, name: str) -> Project:
    found = Project.objects.filter(workspace=find_workspace(workspace), name=clean_name(name, field="project")).first()
    if found is None:
        raise NotFound(f"The workspace {workspace!r} has no project named {name!r}.")
    return found


def ensure_project(workspace: str, name: str) -> Project:
    name = clean_name(name, field="project")
    return Project.objects.get_or_create(workspace=ensure_workspace(workspace), name=name)[0]


def operator_of(project: Project) -> Actor:
    """Whoever runs commands on the server has the database anyway, and so an owner's rights."""
    return Actor(project.workspace_id, project.id, Role.OWNER)
