from uuid import uuid4

from tests.callers import Team
from tests.interfaces.dashboard.access import Row

ROWS = [
    Row("projects", "owner"),
    Row("find_projects", "viewer", sent={"containing": "a"}),
    Row("create_project", "owner", sent=lambda _: {"name": uuid4().hex}),
    Row("project_name", "owner", ("project",)),
    Row("rename_project", "owner", ("project",), lambda _: {"name": uuid4().hex}),
    Row("delete_project", "owner", ("project",), asks=True),
    Row("delete_workspace", "owner", asks=True),
]


def furnish(team):
    return {"project": team.project.id}


def grow(team, _ids):
    for _ in range(3):
        branch = Team(team.workspace).project
        branch.branched_from = team.project
        branch.save()
