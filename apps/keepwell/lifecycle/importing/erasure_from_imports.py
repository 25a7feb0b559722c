"""Takes an erased user, agent or run out of a project's imports. Everyone else's rows are still imported."""

from collections.abc import Callable
from uuid import UUID

from keepwell.core.errors import Conflict, Unprocessable
from keepwell.core.scope import Scope
from keepwell.lifecycle.importing import staging, uploads
from keepwell.lifecycle.importing.models import Import, Receipt, Row
from keepwell.operations import runner
from keepwell.operations.models import OPEN, Operation
from keepwell.workspaces.projects.models import Project


def erase(project_id: UUID, ids: Scope, checkpoint: Callable[[], None]) -> dict[str, int]:
    """Removes the files, rows and receipts with these ids, and returns the counts. Call it outside a transaction."""
    assert ids.ids, "with no id, every row would match"
    workspace_id = Project.objects.get(id=project_id).workspace_id
    imports = Import.objects.filter(operation__realm_id=project_id)
    files = uploads.discard_unneeded(workspace_id, project_id)
    # A file cannot be edited in place, so it is read into rows now, as its job would have done.
    for source in imports.exclude(options=None).select_related("operation"):
        try:
            staging.stage(runner.ACTOR.validate_python(source.operation.actor), source.pk, lambda *_: checkpoint())
        except (Conflict, Unprocessable) as error:
            unfinished = Operation.objects.filter(id=source.pk, status__in=OPEN)
            runner.conclude(unfinished, Operation.Status.FAILED, error={"code": error.code, "detail": error.detail})
            uploads.discard(source.pk, uploads.path_of(workspace_id, project_id, source.pk))
        files += 1
    rows = 0
    for import_id in imports.values_list("pk", flat=True):
        checkpoint()
        with uploads.locked(import_id):
            rows += Row.objects.filter(source_id=import_id, **ids.ids).delete()[0]
            imports.filter(pk=import_id, sample__contains=ids.ids).update(sample=None)
    receipts, _ = Receipt.objects.filter(realm_id=project_id, **ids.ids).delete()
    return {"import_files": files, "import_rows": rows, "import_receipts": receipts}
