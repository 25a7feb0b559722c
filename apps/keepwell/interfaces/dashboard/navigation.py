"""Builds the sidebar: the pages that a person may open, and their other workspaces and projects."""

from dataclasses import dataclass

from django.db.models import Prefetch

from keepwell.interfaces.dashboard.routing import PAGES
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.models import Workspace

PROJECTS_SHOWN = 12

# Each group maps a page's name, which is also the name of its icon, to its label.
_GROUPS = {
    "": {"overview": "Overview", "connect": "Connect"},
    "Memory": {
        "memories": "Memories",
        "people": "People",
        "graph": "Graph",
        "documents": "Documents",
        "record": "Project record",
        "playground": "Playground",
        "evaluations": "Evaluations",
    },
    "Govern": {"reviews": "Review", "policy": "Policy", "undo": "Undo", "audit": "Audit"},
    "Operate": {
        "operations": "Operations",
        "keys": "Keys",
        "webhooks": "Webhooks",
        "transfer": "Transfer",
        "settings": "Settings",
    },
    "Workspace": {"projects": "Projects", "members": "Members", "usage": "Usage", "billing": "Billing"},
}


@dataclass(frozen=True)
class Entry:
    name: str
    label: str
    url: str
    current: bool


@dataclass(frozen=True)
class WorkspaceProjects:
    """A workspace and its first projects, as the project switcher lists them."""

    workspace: str
    projects: list[str]
    has_more: bool


def groups(visit: Visit) -> dict[str, list[Entry]]:
    """Returns the sidebar's links by group. A link is current if this page's path starts with the same segment."""
    current_segment = visit.request.path_info.split("/")[4]
    found = {
        title: [
            Entry(name, label, visit.url(name), PAGES[name].path == current_segment)
            for name, label in entries.items()
            if PAGES[name].offered and visit.actor.has(PAGES[name].role)
        ]
        for title, entries in _GROUPS.items()
    }
    return {title: entries for title, entries in found.items() if entries}


def places(visit: Visit, containing: str = "") -> list[WorkspaceProjects]:
    """Returns the person's workspaces with their first projects by name. A search omits workspaces with no match."""
    matching = Project.objects.filter(name__contains=containing.strip().lower()).only("name", "workspace")
    first = Prefetch("project_set", matching.order_by("name")[: PROJECTS_SHOWN + 1], to_attr="first_projects")
    workspaces = Workspace.objects.filter(memberships__person_id=visit.membership.person_id).order_by("name")
    found = []
    for workspace in workspaces.prefetch_related(first):
        names = [project.name for project in workspace.first_projects]
        if names or not containing:
            found.append(WorkspaceProjects(workspace.name, names[:PROJECTS_SHOWN], len(names) > PROJECTS_SHOWN))
    return found
