"""Routes for documents. An id may hold slashes, so it ends the path, and a document's parts have paths of their own."""

from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from keepwell.core import storage
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, Invalid
from keepwell.core.paging import paginate
from keepwell.core.shapes import Paged, Scoped
from keepwell.core.storable import read_json
from keepwell.interfaces.api.routing import Attachment, Listed, Waiting, listed, route
from keepwell.operations.shown import ShownOperation
from keepwell.writing.documents import lifecycle, originals, selectors
from keepwell.writing.documents.selectors import DocumentText, ShownDocument
from keepwell.writing.documents.uploads import NewDocument, Upload
from keepwell.writing.ingestion import documents
from keepwell.writing.ingestion.documents import Proposing

_EXAMPLE = {"user_id": "u1", "title": "Ferry times", "text": "# Winter\n\nThe last ferry leaves at 18:40."}


class PutQuery(Scoped, Waiting):
    pass


class DocumentListing(Scoped, Paged):
    filters: str | None = None
    """JSON, as for search."""


class VersionListing(Scoped, Paged):
    pass


class VersionQuery(Scoped):
    version: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    """The active one, unless given."""


class DeletedDocument(BaseModel):
    id: str
    deleted: bool = True
    retired: list[UUID]
    """The memories that rested only on it."""


@route("PUT /documents/{document_id}", Role.AGENT, {202: ShownOperation}, example=_EXAMPLE)
def put_document(
    actor: Actor, document_id: str, query: PutQuery, body: NewDocument, file: Upload | None
) -> ShownOperation:
    """Add a document, or a new version of it.

    Send JSON with `text`, or a multipart form with `file`. The scope may be in the body or in the query.
    """
    named = query.model_dump(include=set(Scoped.model_fields), exclude_none=True)
    for name, value in named.items():
        if getattr(body, name) not in (None, value):
            raise Invalid.field(name, "differs between the query and the body")
    return ShownOperation.of(documents.put_document(actor, document_id, body.model_copy(update=named), file))


@route("GET /documents", Role.READER, {200: Listed[ShownDocument]})
def list_documents(actor: Actor, query: DocumentListing) -> Listed[ShownDocument]:
    """List the active version of each document, the latest upload first."""
    filters = None if query.filters is None else read_json(query.filters, field="filters")
    rows = selectors.listed(actor, query.scope, filters)
    return listed(paginate(rows, ("-created_at", "-version_id"), query), ShownDocument.of)


@route("GET /documents/{document_id}", Role.READER, {200: ShownDocument})
def get_document(actor: Actor, document_id: str, query: VersionQuery) -> ShownDocument:
    """Describe a document."""
    return ShownDocument.of(selectors.get_version(actor, query.scope, document_id, query.version))


@route("DELETE /documents/{document_id}", Role.AGENT, {200: DeletedDocument})
def delete_document(actor: Actor, document_id: str, query: Scoped) -> DeletedDocument:
    """Delete a document with all its versions, and the memories that rested only on it."""
    return DeletedDocument(id=document_id, retired=lifecycle.delete(actor, query.scope, document_id))


@route("GET /document-versions/{document_id}", Role.READER, {200: Listed[ShownDocument]})
def list_document_versions(actor: Actor, document_id: str, query: VersionListing) -> Listed[ShownDocument]:
    """List a document's versions, newest first."""
    rows = selectors.versions(selectors.get_document(actor, query.scope, document_id))
    return listed(paginate(rows, ("-number",), query), ShownDocument.of)


@route("GET /document-texts/{document_id}", Role.READER, {200: DocumentText})
def get_document_text(actor: Actor, document_id: str, query: VersionQuery) -> DocumentText:
    """Read the text that a search result's offsets refer to."""
    version = selectors.get_version(actor, query.scope, document_id, query.version)
    if not version.format:
        raise Conflict("This version is still being read; wait for its operation.", code="document_pending")
    return DocumentText(id=document_id, version=version.number, text=selectors.text_of(version))


@route("GET /document-originals/{document_id}", Role.READER, {200: Attachment})
def download_document(actor: Actor, document_id: str, query: VersionQuery) -> Attachment:
    """Download the file as it was sent. If secrets were found in it, the key must be one that may replace it."""
    version = selectors.get_downloadable(actor, query.scope, document_id, query.version)
    file = storage.opened(originals.path_of(actor.workspace_id, version))
    return Attachment(filename=version.hints["filename"] or document_id, file=file)


@route("POST /document-proposals/{document_id}", Role.AGENT, {202: ShownOperation}, example={"user_id": "u1"})
def propose_from_document(actor: Actor, document_id: str, body: Proposing) -> ShownOperation:
    """Propose a document's sentences as memories of origin `external`, which policy holds for review."""
    return ShownOperation.of(documents.propose_memories(actor, document_id, body))
