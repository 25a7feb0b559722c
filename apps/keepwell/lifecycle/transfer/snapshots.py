"""Named snapshots. Each is an archive that stays on the server, with its memories in rows for comparing."""

import tempfile
from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import Literal, Self
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from pydantic import BaseModel

from keepwell.core.actor import Actor, Signature
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, NotFound
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer import capturing, file_purging, files, identity
from keepwell.lifecycle.transfer.archive import Reader
from keepwell.lifecycle.transfer.dumping import Selection
from keepwell.lifecycle.transfer.loading.load import BATCH
from keepwell.lifecycle.transfer.loading.setup import setup_in
from keepwell.lifecycle.transfer.models import SnapshotMemory, StoredFile
from keepwell.lifecycle.transfer.records import MEMORIES, MemoryRecord
from keepwell.operations import control
from keepwell.operations.long_job_lock import long_job
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job
from keepwell.workspaces.audit import log
from keepwell.workspaces.tenants.provisioning import clean_name

KIND = "snapshot"
MOST = 100


class ShownSnapshot(BaseModel):
    name: str
    status: Literal["pending", "ready"]
    counts: dict[str, int]
    size: int
    taken_at: datetime | None
    created_by: Signature

    @classmethod
    def of(cls, row: StoredFile) -> Self:
        return cls.model_validate(vars(row) | {"status": "ready" if row.path else "pending"})


def snapshots(actor: Actor) -> QuerySet[StoredFile]:
    actor.require_whole_project("Using snapshots")
    return StoredFile.objects.filter(realm_id=actor.project_id, purpose=StoredFile.Purpose.SNAPSHOT)


def get(actor: Actor, name: str) -> StoredFile:
    row = snapshots(actor).filter(name=name.strip().lower()).first()
    if row is None:
        raise NotFound("There is no such snapshot.")
    return row


def get_ready(actor: Actor, name: str) -> StoredFile:
    row = get(actor, name)
    if not row.path:
        raise Conflict(f"This snapshot is not taken yet; see the operation {row.id}.", code="snapshot_pending")
    return row


def needed_by(job: Job, snapshot_id: UUID | str) -> StoredFile:
    row = snapshots(job.actor).filter(id=snapshot_id).first()
    if row is None:
        raise Conflict("The snapshot was deleted meanwhile.", code="snapshot_deleted")
    return row


@transaction.atomic
def start(actor: Actor, name: str) -> Operation:
    row = reserve(actor, name, uuid4())
    if snapshots(actor).count() > MOST:
        raise Conflict(f"A project may have {MOST} snapshots; delete one first.", code="too_many_snapshots")
    return control.start(actor, kind=KIND, scope=Scope(), payload={}, operation_id=row.id)


def reserve(actor: Actor, name: str, snapshot_id: UUID) -> StoredFile:
    """Creates the row of a snapshot that is still to be taken. Call it in a transaction."""
    existing = snapshots(actor)
    name = clean_name(name, field="name")
    lock(f"snapshots {actor.project_id}")
    if existing.filter(name=name).exists():
        raise Conflict("This project has a snapshot of that name.", code="snapshot_exists")
    log.record(actor, "snapshot.started", subject_id=snapshot_id)
    return StoredFile.objects.create(
        **scope_columns(actor.project_id, Scope()),
        id=snapshot_id,
        purpose=StoredFile.Purpose.SNAPSHOT,
        name=name,
        created_by=actor.signature.as_json(),
    )


@transaction.atomic
def delete(actor: Actor, name: str) -> None:
    row = get(actor, name)
    files.delete(actor.workspace_id, snapshots(actor).filter(id=row.id))
    log.record(actor, "snapshot.deleted", subject_id=row.id)


def process(job: Job) -> Commit:
    with long_job(job, grace=capturing.GRACE_SECONDS) as checkpoint:
        row = take(job, job.operation_id, checkpoint)
    result: JsonObject = {"snapshot": row.name, "counts": row.counts, "size": row.size}
    return lambda: result


def take(job: Job, snapshot_id: UUID, checkpoint: Callable[[], None]) -> StoredFile:
    """Fills a reserved snapshot, unless an earlier attempt has."""
    row = needed_by(job, snapshot_id)
    if row.path:
        return row
    row.purged_to = file_purging.ledger_lengths(row.realm_id)
    with tempfile.TemporaryFile() as file:
        manifest = capturing.write_archive(job, Selection(job.actor, Scope()), file, checkpoint)
        reader = Reader(file)
        done = 0
        with job.step():
            SnapshotMemory.objects.filter(snapshot=row).delete()
        memories = reader.records(MEMORIES)
        while batch := [_snapshot_memory(row, record) for record in islice(memories, BATCH)]:
            checkpoint()
            with capturing.step(job, manifest.taken_at):
                needed_by(job, snapshot_id)
                done += len(SnapshotMemory.objects.bulk_create(batch, ignore_conflicts=True))
                job.report("indexing", done, manifest.counts[MEMORIES.name])
        row.counts = manifest.counts
        row.taken_at = manifest.taken_at
        row.setup = setup_in(reader)
        with capturing.step(job, manifest.taken_at):
            needed_by(job, snapshot_id)
            files.save(job.actor.workspace_id, row, file)
    return row


def _snapshot_memory(snapshot: StoredFile, record: MemoryRecord) -> SnapshotMemory:
    return SnapshotMemory(
        **scope_columns(snapshot.realm_id, record.scope),
        snapshot=snapshot,
        lineage=identity.lineage(record.id),
        updated_at=record.updated_at,
        state=record.state().model_dump(mode="json"),
    )
