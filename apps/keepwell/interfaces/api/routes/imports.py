"""Routes for importing memories from a file of rows, and for importing an archive."""

from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.files import Incoming
from keepwell.core.paging import paginate
from keepwell.core.shapes import Paged
from keepwell.interfaces.api.routing import Listed, Waiting, listed, route
from keepwell.lifecycle.importing import jobs, report
from keepwell.lifecycle.importing.options import ImportOptions
from keepwell.lifecycle.importing.report import RowProblem
from keepwell.lifecycle.transfer import imports
from keepwell.operations.shown import ShownOperation


class ImportQuery(ImportOptions, Waiting):
    pass


@route("POST /imports", Role.ADMIN, {202: ShownOperation})
def import_memories(actor: Actor, upload: Incoming, query: ImportQuery) -> ShownOperation:
    """Import memories from CSV, XLSX, JSON, JSON Lines or Mem0's list. The body is the file."""
    options = ImportOptions.model_validate(query.model_dump(exclude={"wait"}))
    return ShownOperation.of(jobs.start(actor, upload, options))


@route("GET /imports/{import_id}/problems", Role.ADMIN, {200: Listed[RowProblem]})
def list_import_problems(actor: Actor, import_id: UUID, query: Paged) -> Listed[RowProblem]:
    """List the rows of an import that were bad, refused or skipped. Its id is its operation's."""
    return listed(paginate(report.problems(actor, import_id), ("number",), query), RowProblem.of)


@route("POST /archives", Role.ADMIN, {202: ShownOperation})
def import_archive(actor: Actor, upload: Incoming) -> ShownOperation:
    """Load an archive into the project. The body is the file."""
    return ShownOperation.of(imports.start(actor, upload))
