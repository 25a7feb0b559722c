"""Branches a snapshot into a new project of the same workspace."""

from dataclasses import replace
from uuid import UUID

from django.db import transaction

from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.core.scope import Scope
from keepwell.lifecycle.transfer import files, snapshots
from keepwell.lifecycle.transfer.capturing import GRACE_SECONDS
from keepwell.lifecycle.transfer.loading import stages
from keepwell.lifecycle.transfer.loading.load import Load
from keepwell.operations import control
from keepwell.operations.long_job_lock import long_job
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects import managing
from keepwell.workspaces.projects.models import Project

KIND = "branch"


@transaction.atomic
def start(actor: Actor, name: str, project: str) -> Operation:
    actor.require_whole_workspace("Using branches")
    snapshot = snapshots.get_ready(actor, name)
    branch = managing.create(actor, project, branched_from=actor.project_id)
    log.record(actor, "snapshot.branched", subject_id=snapshot.id, project_id=str(branch.id))
    payload = {"snapshot_id": str(snapshot.id), "loads_into": str(branch.id), "project": branch.name}
    return control.start(actor, kind=KIND, scope=Scope(), payload=payload)


def get(actor: Actor, project: str) -> Project:
    actor.require_whole_workspace("Using branches")
    branch = Project.objects.filter(branched_from_id=actor.project_id, name=project.strip().lower()).first()
    if branch is None:
        raise NotFound("This project has no such branch.")
    return branch


def process(job: Job) -> Commit:
    snapshot = snapshots.needed_by(job, job.payload["snapshot_id"])
    actor = replace(job.actor, project_id=UUID(job.payload["loads_into"]))
    with long_job(job, grace=GRACE_SECONDS) as checkpoint, files.opened(snapshot) as reader:
        load = Load(job, actor, snapshot, reader, checkpoint)
        load.check()
        stages.load_everything(load)
    return lambda: {"project": job.payload["project"], "project_id": job.payload["loads_into"]} | load.result
