"""The sidebar: which parts of the dashboard this person may open, and where else they belong."""

from dataclasses import dataclass

from django.db.models import Prefetch

from keepwell.interfaces.dashboard.routing import PAGES
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.models import Workspace

PROJECTS_SHOWN = 12

# Each entry is a page's name, which is also its icon's, and its label.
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
class Place:
    workspace: str
    projects: list[str]
    has_more: bool


def groups(visit: Visit) -> dict[str, list[Entry]]:
    """An entry is current on every page whose path starts with the same word as its own."""
    here = visit.request.path_info.split("/")[4]
    found = {
        title: [
            Entry(name, label, visit.url(name), PAGES[name].path == here)
            for name, label in entries.items()
            if PAGES[name].offered and visit.actor.has(PAGES[name].role)
        ]
        for title, entries in _GROUPS.items()
    }
    return {title: entries for title, entries in found.items() if entries}


def places(visit: Visit, containing: str = "") -> list[Place]:
    """Each workspace of theirs, with its first projects by name. A search leaves out those that have no match."""
    matching = Project.objects.filter(name__contains=containing.strip().lower()).only("name", "workspace")
    first = Prefetch("project_set", matching.order_by("name")[: PROJECTS_SHOWN + 1], to_attr="first_projects")
    theirs = Workspace.objects.filter(memberships__person_id=visit.membership.person_id).order_by("name")
    return [
        Place(workspace.name, names[:PROJECTS_SHOWN], len(names) > PROJECTS_SHOWN)
        for workspace in theirs.prefetch_related(first)
        if (names := [project.name for project in workspace.first_projects]) or not containing
    ]
