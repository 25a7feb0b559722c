"""Branches a snapshot into a new project of the same workspace."""

from dataclasses import replace
from uuid import UUID

from django.db import transaction

from keepwell.audit import log
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, NotFound
from keepwell.core.scope import Scope
from keepwell.operations import control
from keepwell.operations.lane import long_job
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job, handles
from keepwell.projects import keys
from keepwell.projects.models import Key, Project
from keepwell.tenants.provisioning import clean_name
from keepwell.transfer import files, snapshots
from keepwell.transfer.capturing import GRACE_SECONDS
from keepwell.transfer.loading import stages
from keepwell.transfer.loading.load import Load

KIND = "branch"


@transaction.atomic
def start(actor: Actor, name: str, project: str) -> Operation:
    _require_owner(actor)
    snapshot = snapshots.get_ready(actor, name)
    branch, created = Project.objects.get_or_create(
        workspace_id=actor.workspace_id,
        name=clean_name(project, field="project"),
        defaults={"branched_from_id": actor.project_id},
    )
    if not created:
        raise Conflict("The workspace has a project of that name.", code="project_exists")
    log.record(actor, "snapshot.branched", subject_id=snapshot.id, project_id=str(branch.id))
    payload = {"snapshot_id": str(snapshot.id), "loads_into": str(branch.id), "project": branch.name}
    return control.start(actor, kind=KIND, scope=Scope(), payload=payload)


def get(actor: Actor, project: str) -> Project:
    _require_owner(actor)
    branch = Project.objects.filter(branched_from_id=actor.project_id, name=project.strip().lower()).first()
    if branch is None:
        raise NotFound("This project has no such branch.")
    return branch


def create_key(actor: Actor, project: str, role: Role) -> tuple[Key, str]:
    """It expires when the caller's own key does."""
    branch, own = get(actor, project), actor.key_id and Key.objects.get(id=actor.key_id)
    return keys.create_key(branch, keys.NewKey(role=role, expires_at=own.expires_at if own else None))


@handles(KIND)
def run(job: Job) -> Commit:
    snapshot = snapshots.needed_by(job, job.payload["snapshot_id"])
    actor = replace(job.actor, project_id=UUID(job.payload["loads_into"]))
    with long_job(job, grace=GRACE_SECONDS) as checkpoint, files.opened(snapshot) as reader:
        load = Load(job, actor, snapshot, reader, checkpoint)
        load.check()
        stages.load_everything(load)
    return lambda: {"project": job.payload["project"]} | load.result


def _require_owner(actor: Actor) -> None:
    actor.require(Role.OWNER, "Using branches")
    actor.require_whole_project("Using branches")
