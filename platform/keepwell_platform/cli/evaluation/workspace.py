"""The workspace in which a benchmark keeps its data."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keepwell.core.actor import Actor


@contextmanager
def inside(workspace: str) -> Iterator["Actor"]:
    from keepwell.workspaces.projects.lookup import ensure_project, operator_of
    from keepwell.workspaces.tenants.context import in_workspace

    actor = operator_of(ensure_project(workspace, "benchmarks"))
    with in_workspace(actor.workspace_id):
        yield actor
