"""Starts an import and runs it: the file is read into rows and removed, and then the rows are stored."""

from uuid import uuid4

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core import limits, storage
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, Invalid, Unprocessable
from keepwell.core.files import Incoming
from keepwell.lifecycle.importing import report, staging, storing, uploads
from keepwell.lifecycle.importing.models import Import
from keepwell.lifecycle.importing.options import ImportOptions
from keepwell.operations import control, long_job_lock
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job

KIND = "import_rows"
_GRACE_SECONDS = 5


def start(actor: Actor, upload: Incoming, options: ImportOptions) -> Operation:
    actor.require(Role.ADMIN, "Importing")
    if options.scope.ids or options.shared:
        actor.scope_to_write(options.scope)
    if options.namespace:
        actor.require_namespace(options.namespace)
    size = upload.file.seek(0, 2)
    upload.file.seek(0)
    limits.require_within(size, limits.TRANSFER_BYTES, field="body", unit="bytes")
    if not size:
        raise Invalid("The file is empty.")
    charges.require(actor, {Meter.WRITES: int(not options.dry_run)})
    import_id = uuid4()
    with uploads.locked(import_id):
        storage.save(uploads.path_of(actor.workspace_id, actor.project_id, import_id), upload.file)
        # The operation does not take the options' scope, or erasing that user would delete the import with other users'
        # rows.
        operation = control.start(actor, kind=KIND, scope=actor.bound, payload={}, operation_id=import_id)
        Import.objects.create(operation=operation, dry_run=options.dry_run, options=options.model_dump(mode="json"))
    return operation


def process(job: Job) -> Commit:
    actor = job.actor
    import_id = job.operation_id
    if not Import.objects.filter(pk=import_id).exists():
        raise Conflict("This import's rows are no longer kept; send the file again.", code="upload_removed")
    with long_job_lock.long_job(job, grace=_GRACE_SECONDS) as checkpoint:

        def progress(done: int, total: int) -> None:
            checkpoint()
            job.report("reading", done, total)

        try:
            staging.stage(actor, import_id, progress)
        except Unprocessable:
            uploads.discard(import_id, uploads.path_of(actor.workspace_id, actor.project_id, import_id))
            raise
        storing.store(job, checkpoint)
    return lambda: report.conclude(import_id)
