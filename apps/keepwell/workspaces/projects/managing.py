"""What an owner does with the workspace's projects: create, list and rename them."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, NotFound
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.provisioning import clean_name


def projects(actor: Actor, *, name: str | None = None) -> QuerySet[Project]:
    actor.require_whole_workspace("Managing projects")
    found = Project.objects.filter(workspace_id=actor.workspace_id)
    return found if name is None else found.filter(name=clean_name(name, field="name"))


def get(actor: Actor, project_id: UUID) -> Project:
    project = projects(actor).filter(id=project_id).first()
    if project is None:
        raise NotFound("There is no such project.")
    return project


def create(actor: Actor, name: str, *, branched_from: UUID | None = None) -> Project:
    present = projects(actor)
    name = clean_name(name, field="project" if branched_from else "name")
    with _naming(actor):
        lock(f"projects {actor.workspace_id}")
        if present.count() >= limits.PROJECTS:
            raise Conflict(f"A workspace may have {limits.PROJECTS:,} projects; delete one.", code="too_many_projects")
        project = Project.objects.create(workspace_id=actor.workspace_id, name=name, branched_from_id=branched_from)
        log.record(actor, "project.created", realm_id=project.id, subject_id=project.id, name=name)
    return project


def rename(actor: Actor, project_id: UUID, name: str) -> Project:
    project = get(actor, project_id)
    name = clean_name(name, field="name")
    with _naming(actor):
        if Project.objects.filter(id=project.id).exclude(name=name).update(name=name):
            log.record(
                actor, "project.renamed", realm_id=project.id, subject_id=project.id, name=name, was=project.name
            )
    project.name = name
    return project


@contextmanager
def _naming(actor: Actor) -> Iterator[None]:
    try:
        with in_workspace(actor.workspace_id), transaction.atomic():
            yield
    except IntegrityError:
        raise Conflict("The workspace has a project of that name.", code="project_exists") from None
