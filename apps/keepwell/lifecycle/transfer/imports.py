"""Takes an uploaded archive, checks all of it, and then loads it."""

from datetime import timedelta
from functools import partial
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, Forbidden
from keepwell.core.files import Incoming
from keepwell.core.rows import scope_columns
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer import files
from keepwell.lifecycle.transfer.archive import Reader, Unreadable
from keepwell.lifecycle.transfer.capturing import GRACE_SECONDS
from keepwell.lifecycle.transfer.exports import require_transfer
from keepwell.lifecycle.transfer.loading import stages
from keepwell.lifecycle.transfer.loading.load import Load
from keepwell.lifecycle.transfer.models import StoredFile
from keepwell.lifecycle.transfer.records import HandoffRecord, Record
from keepwell.operations import control
from keepwell.operations.long_job_lock import long_job
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job
from keepwell.workspaces.audit import log

KIND = "import_archive"
# The upload is kept this long, so that an import that failed or was cancelled can be retried.
KEPT_FOR = timedelta(days=1)


def start(actor: Actor, upload: Incoming) -> Operation:
    require_transfer(actor, "Importing an archive")
    limits.require_within(upload.file.seek(0, 2), limits.TRANSFER_BYTES, field="body", unit="bytes")
    Reader(upload.file)  # refuses a file that is not an archive
    charges.require(actor, {Meter.WRITES: 1})
    row = StoredFile(
        **scope_columns(actor.project_id, actor.bound),
        id=uuid4(),
        purpose=StoredFile.Purpose.UPLOAD,
        created_by=actor.signature.as_json(),
        expires_at=timezone.now() + KEPT_FOR,
    )
    with transaction.atomic():
        files.save(actor.workspace_id, row, upload.file)
        log.record(actor, "archive.uploaded", subject_id=row.id, sha256=row.sha256)
        payload = {"loads_into": str(actor.project_id)}
        return control.start(actor, kind=KIND, scope=actor.bound, payload=payload, operation_id=row.id)


def process(job: Job) -> Commit:
    upload = StoredFile.objects.filter(id=job.operation_id)
    if (row := upload.first()) is None:
        raise Conflict("This archive is no longer kept; send it again.", code="upload_removed")
    with long_job(job, grace=GRACE_SECONDS) as checkpoint, files.opened(row) as reader:
        load = Load(job, job.actor, row, reader, checkpoint)
        try:
            load.check(partial(_permit, job.actor))
        except (Unreadable, Forbidden):
            files.delete(job.actor.workspace_id, upload)
            raise
        stages.load_everything(load)

    def commit() -> JsonObject:
        files.delete(job.actor.workspace_id, upload)
        return load.result

    return commit


def _permit(actor: Actor, record: Record) -> None:
    if record.owner.shared == "workspace":
        actor.require(Role.OWNER, "Importing an archive that holds what a workspace shares")
    if isinstance(record, HandoffRecord):
        actor.require_record("Importing an archive that holds hand-offs")
    if not actor.bound.ids.items() <= record.owner.ids.items():
        raise Forbidden("The archive holds records without the ids that this key is bound to.", code="outside_binding")
