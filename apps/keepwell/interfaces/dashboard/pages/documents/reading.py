"""Documents: the list, and one document with its chunks and versions."""

from typing import Annotated, Any

from django.http import FileResponse
from pydantic import Field

from keepwell.core import storage
from keepwell.core.actor import Role
from keepwell.core.decoding import sample_of
from keepwell.core.files import download
from keepwell.core.paging import paginate
from keepwell.core.scope import Scope
from keepwell.core.shapes import Name, Paged, Scoped
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.store.policy.evidence import role_for_evidence
from keepwell.writing.documents import lifecycle, originals, selectors
from keepwell.writing.documents.models import Version
from keepwell.writing.documents.selectors import ShownDocument
from keepwell.writing.ingestion.documents import Proposing, propose_memories

_UPLOADS_SHOWN = 5


class Listing(Scoped, Paged):
    q: Name | None = None


class DocumentRef(Scoped):
    id: Name


class AtVersion(DocumentRef):
    version: Annotated[int, Field(ge=1, lt=2**31)] | None = None


class VersionPage(AtVersion, Paged):
    pass


def document_url(visit: Visit, name: str, document_id: str, scope: Scope, **more: object) -> str:
    """Returns the address of a page about one document, which is identified by its id and its scope together."""
    return visit.url(name, id=document_id, **vars(scope), **more)


@page("documents", Role.READER)
def documents(visit: Visit, query: Listing) -> Render:
    filters = {"or": [{column: {"icontains": query.q}} for column in ("id", "title")]} if query.q else None
    found = paginate(selectors.listed(visit.actor, query.scope, filters), ("-created_at", "-version_id"), query)
    rows = [
        (ShownDocument.of(row), document_url(visit, "document", row.document_name, row.scope)) for row in found.rows
    ]
    narrowed = query.model_fields_set - Paged.model_fields.keys()
    context = {"page": found, "rows": rows, "query": query, "narrowed": narrowed, "uploads": _unfinished_uploads(visit)}
    return Render("documents/list.html", context)


@page("documents/one", Role.READER)
def document(visit: Visit, query: VersionPage) -> Render:
    version = selectors.get_version(visit.actor, query.scope, query.id, query.version)
    chunks = paginate(version.chunk_set.all(), ("start_offset", "row"), query)
    return Render("documents/chunks.html", _version_context(visit, version) | {"page": chunks})


@page("documents/versions", Role.READER)
def document_versions(visit: Visit, query: VersionPage) -> Render:
    version = selectors.get_version(visit.actor, query.scope, query.id, query.version)
    found = paginate(selectors.versions(version.document), ("-number",), query)
    rows = [
        (ShownDocument.of(row), document_url(visit, "document", query.id, row.scope, version=row.number))
        for row in found.rows
    ]
    return Render("documents/versions.html", _version_context(visit, version) | {"page": found, "rows": rows})


@page("documents/original", Role.READER)
def document_original(visit: Visit, query: AtVersion) -> FileResponse:
    version = selectors.get_downloadable(visit.actor, query.scope, query.id, query.version)
    file = storage.opened(originals.path_of(visit.actor.workspace_id, version))
    return download(version.hints["filename"] or query.id, file)


@action("documents/propose", Role.AGENT)
def propose_from_document(visit: Visit, form: DocumentRef) -> Done:
    operation = propose_memories(visit.actor, form.id, Proposing(**form.model_dump(exclude={"id"})))
    return Done("Its most telling sentences are being proposed as memories.", visit.url("operation", operation.id))


@action("documents/delete", Role.AGENT)
def delete_document(visit: Visit, form: DocumentRef) -> Done:
    detail = "Every version goes, with its file, and so do the memories that rest only on it."
    visit.confirm(f"Delete “{form.id}”?", detail, button="Delete")
    retired = lifecycle.delete(visit.actor, form.scope, form.id)
    memories = f" Memories that went with it: {len(retired):,}." if retired else ""
    return Done(f"The document is deleted.{memories}", visit.url("documents"))


def _version_context(visit: Visit, version: Version) -> dict[str, Any]:
    """Returns the template context that all pages about one version share."""
    name = version.document_name
    scope = version.scope
    pages = ("document", "document_versions", "document_original")
    return {
        "document": ShownDocument.of(version),
        "sample": sample_of(selectors.text_of(version)) if version.encoding else None,
        "urls": {one: document_url(visit, one, name, scope, version=version.number) for one in pages},
        "replacing": document_url(visit, "new_document", name, scope),
        "naming": {"id": name, **vars(scope)},
        "may_change": visit.actor.has(role_for_evidence(scope, version.namespace)),
    }


def _unfinished_uploads(visit: Visit) -> list[tuple[Operation, str | None]]:
    """Returns the oldest uploads that have not ended, each with its document's id."""
    unfinished = control.reachable(visit.actor).filter(kind=lifecycle.KIND, resend_at__isnull=False)
    operations = list(unfinished.order_by("created_at")[:_UPLOADS_SHOWN])
    versions = Version.objects.filter(version_id__in=[one.payload["version_id"] for one in operations])
    names = {str(version_id): name for version_id, name in versions.values_list("version_id", "document_name")}
    return [(one, names.get(one.payload["version_id"])) for one in operations]
