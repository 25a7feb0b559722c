"""Exports: an archive or a CSV file of a project, or of one user, kept for a while to be downloaded."""

import tempfile
from dataclasses import replace
from datetime import datetime, timedelta
from typing import IO, Literal, Self
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import BaseModel

from keepwell.core import storage
from keepwell.core.actor import Actor, Role, Signature
from keepwell.core.errors import Forbidden, Invalid, NotFound
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import Flag, JsonObject, Name, Shape
from keepwell.lifecycle.transfer import capturing, csv_export, files
from keepwell.lifecycle.transfer.dumping import Selection
from keepwell.lifecycle.transfer.models import StoredFile
from keepwell.operations import control
from keepwell.operations.long_job_lock import long_job
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job
from keepwell.workspaces.audit import log

KIND = "export"
# This is short, since deleting a memory does not reach into a file that has been written.
KEPT_FOR = timedelta(days=1)
Format = Literal["archive", "csv"]


class NewExport(Shape):
    user_id: Name | None = None
    """Only the records that carry this id. Without any id, the whole project."""
    agent_id: Name | None = None
    run_id: Name | None = None
    format: Format = "archive"
    """CSV holds only the memories that are in force."""
    include_workspace: Flag = False
    """Also what the whole workspace shares. For owners."""


class ShownExport(BaseModel):
    id: UUID
    """Also its operation's."""
    format: Format
    user_id: str | None
    agent_id: str | None
    run_id: str | None
    includes_workspace: bool
    counts: dict[str, int]
    size: int
    sha256: str
    taken_at: datetime
    expires_at: datetime
    created_by: Signature

    @classmethod
    def of(cls, row: StoredFile) -> Self:
        return cls.model_validate(vars(row) | {name: value or None for name, value in vars(row.scope).items()})


def require_transfer(actor: Actor, purpose: str) -> None:
    actor.require(Role.ADMIN, purpose)
    actor.require_users(purpose)
    if actor.namespaces:
        raise Forbidden(f"{purpose} needs a key that is not limited to namespaces.", code="outside_namespaces")


@transaction.atomic
def start(actor: Actor, new: NewExport) -> Operation:
    require_transfer(actor, "Exporting")
    ids = actor.stamp(Scope(new.user_id or "", new.agent_id or "", new.run_id or ""))
    if new.include_workspace:
        actor.require(Role.OWNER, "Exporting what the workspace shares")
        if ids.ids:
            raise Invalid.field("include_workspace", "is only for an export of the whole project")
    payload = new.model_dump(include={"format", "include_workspace"}) | {"ids": ids.ids}
    operation = control.start(actor, kind=KIND, scope=ids, payload=payload)
    log.record(actor, "export.started", subject_id=operation.id, format=new.format)
    return operation


def exports(actor: Actor) -> QuerySet[StoredFile]:
    require_transfer(actor, "Reading exports")
    rows = StoredFile.objects.filter(realm_id=actor.project_id, purpose=StoredFile.Purpose.EXPORT, **actor.bound.ids)
    rows = rows.filter(expires_at__gt=timezone.now())
    if not actor.has_record:
        rows = rows.filter(Q(format="csv") | Q(counts__handoffs=0))
    return rows if actor.has(Role.OWNER) else rows.filter(includes_workspace=False)


def get(actor: Actor, export_id: UUID) -> StoredFile:
    row = exports(actor).filter(id=export_id).first()
    if row is None:
        raise NotFound("There is no such export: it is not finished, has expired, or was deleted.")
    return row


def open_download(actor: Actor, export_id: UUID) -> tuple[str, IO[bytes]]:
    """Returns a name for the export's file, and the open file."""
    row = get(actor, export_id)
    log.record(actor, "export.downloaded", subject_id=row.id)
    return f"keepwell-{row.id}.{'csv' if row.format == 'csv' else 'zip'}", storage.opened(row.path)


@transaction.atomic
def delete(actor: Actor, export_id: UUID) -> None:
    files.delete(actor.workspace_id, StoredFile.objects.filter(id=get(actor, export_id).id))
    log.record(actor, "export.deleted", subject_id=export_id)


def process(job: Job) -> Commit:
    row = StoredFile.objects.filter(id=job.operation_id).first() or _write(job)
    result: JsonObject = {"export_id": str(row.id), "counts": row.counts, "size": row.size, "sha256": row.sha256}
    return lambda: result


def _write(job: Job) -> StoredFile:
    actor = job.actor
    selection = Selection(actor, Scope(**job.payload["ids"]), job.payload["include_workspace"])
    row = StoredFile(
        **scope_columns(actor.project_id, selection.ids),
        id=job.operation_id,
        purpose=StoredFile.Purpose.EXPORT,
        format=job.payload["format"],
        includes_workspace=selection.with_workspace,
        created_by=actor.signature.as_json(),
    )
    with long_job(job, grace=capturing.GRACE_SECONDS) as checkpoint, tempfile.TemporaryFile() as file:
        if row.format == "csv":
            # An owner's CSV would always hold what the workspace shares, so it is written as an admin unless that was
            # asked for.
            asker = actor if selection.with_workspace else replace(actor, role=Role.ADMIN)
            with capturing.one_moment(job) as taken_at:
                row.counts = {"memories": csv_export.write_csv(asker, selection.ids, file)}
        else:
            manifest = capturing.write_archive(job, selection, file, checkpoint)
            row.counts = manifest.counts
            taken_at = manifest.taken_at
        row.taken_at = taken_at
        row.expires_at = timezone.now() + KEPT_FOR
        with capturing.step(job, taken_at):
            files.save(actor.workspace_id, row, file)
    return row
