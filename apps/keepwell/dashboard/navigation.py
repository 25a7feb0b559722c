"""The sidebar: which parts of the dashboard this person may open, and where else they belong."""

from dataclasses import dataclass

from keepwell.dashboard.routing import PAGES
from keepwell.dashboard.visits import Visit
from keepwell.projects.models import Project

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


def groups(visit: Visit) -> dict[str, list[Entry]]:
    """An entry is current on every page whose path starts with the same word as its own."""
    here = visit.request.path_info.split("/")[4]
    found = {
        title: [
            Entry(name, label, visit.url(name), PAGES[name].path == here)
            for name, label in entries.items()
            if name in PAGES and visit.actor.has(PAGES[name].role)
        ]
        for title, entries in _GROUPS.items()
    }
    return {title: entries for title, entries in found.items() if entries}


def places(visit: Visit) -> list[dict[str, str]]:
    """Every project of every workspace of theirs."""
    theirs = Project.objects.filter(workspace__memberships__person_id=visit.membership.person_id)
    return [
        {"workspace": workspace, "project": project}
        for workspace, project in theirs.order_by("workspace__name", "name").values_list("workspace__name", "name")
    ]
