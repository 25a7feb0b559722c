"""Routes for the workspace's projects. Deleting one is among the erasures."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Name, Paged, Shape
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.workspaces.projects import managing
from keepwell.workspaces.projects.models import Project


class ProjectName(Shape):
    name: Name
    """1 to 63 letters, digits, spaces, dots, hyphens or underscores. It is kept in lower case."""


class ProjectListing(Paged):
    name: Name | None = None


class ShownProject(BaseModel):
    id: UUID
    name: str
    branched_from: UUID | None
    created_at: datetime

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls.model_validate(vars(project) | {"branched_from": project.branched_from_id})


@route("POST /projects", Role.OWNER, {201: ShownProject}, example={"name": "support"})
def create_project(actor: Actor, body: ProjectName) -> ShownProject:
    """Make a project in this workspace."""
    return ShownProject.of(managing.create(actor, body.name))


@route("GET /projects", Role.OWNER, {200: Listed[ShownProject]})
def list_projects(actor: Actor, query: ProjectListing) -> Listed[ShownProject]:
    """List this workspace's projects, newest first."""
    return listed(paginate(managing.projects(actor, name=query.name), NEWEST_FIRST, query), ShownProject.of)


@route("GET /projects/{project_id}", Role.OWNER, {200: ShownProject})
def get_project(actor: Actor, project_id: UUID) -> ShownProject:
    """Describe a project."""
    return ShownProject.of(managing.get(actor, project_id))


@route("PATCH /projects/{project_id}", Role.OWNER, {200: ShownProject}, example={"name": "helpdesk"})
def rename_project(actor: Actor, project_id: UUID, body: ProjectName) -> ShownProject:
    """Rename a project. Its keys go on working."""
    return ShownProject.of(managing.rename(actor, project_id, body.name))
