"""Reads documents and chunks, and shapes them for callers."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import Sql, sql
from keepwell.store.memories import filters, visibility
from keepwell.store.memories.clocks import Clocks
from keepwell.store.memories.shown import Owned, Source, owner
from keepwell.store.policy.evidence import role_for_evidence
from keepwell.writing.documents.chunking import Span
from keepwell.writing.documents.models import CURRENT, Chunk, Document, Version

CHUNKS = "documents_chunk JOIN documents_version USING (version_id)"
_OF_VERSION = filters.columns(
    "namespace",
    "metadata",
    "created_at",
    optional=("title",),
    document_id="document_name",
    origin="'external'",
    timestamp="created_at",
)
DOCUMENT_COLUMNS = {**_OF_VERSION, "id": "document_name", "type": "'document'"}
CHUNK_COLUMNS = {
    **_OF_VERSION,
    **filters.columns("text", "occurred_start", "occurred_end", id="id::text", type="'chunk'"),
}


class ShownDocument(Owned):
    id: str
    version: int
    status: Literal["pending", "active", "superseded"]
    """While it is pending, its operation says how far it is."""
    title: str | None
    namespace: str
    metadata: JsonObject
    filename: str | None
    format: str | None
    encoding: str | None
    size: int
    """Of the original, in bytes."""
    sha256: str
    pages: int | None
    chunks: int
    redactions: dict[str, int]
    operation_id: UUID
    created_at: datetime
    published_at: datetime | None
    retired_at: datetime | None

    @classmethod
    def of(cls, version: Version) -> Self:
        if version.retired_at:
            status = "superseded"
        elif version.published_at:
            status = "active"
        else:
            status = "pending"
        named = {"id": version.document_name, "version": version.number, "chunks": version.chunk_count}
        blankable = {name: getattr(version, name) or None for name in ("title", "format", "encoding")}
        derived = {"status": status, "filename": version.hints["filename"] or None}
        return cls.model_validate(vars(version) | owner(version.scope) | named | blankable | derived)


class DocumentText(BaseModel):
    id: str
    version: int
    text: str
    """Converted and redacted. Offsets count its Unicode code points; a form feed parts a PDF's pages."""


class ShownChunk(Owned):
    id: UUID
    text: str
    document_id: str
    title: str | None
    heading: str | None
    namespace: str
    origin: Literal["external"] = "external"
    metadata: JsonObject
    timestamp: datetime
    """When its version was uploaded."""
    sources: list[Source]

    @classmethod
    def of(cls, chunk: Chunk) -> Self:
        version = chunk.version
        own: dict[str, Any] = {"id": chunk.id, "text": chunk.text, "heading": chunk.heading or None}
        return cls(
            **own,
            **owner(version.scope),
            document_id=version.document_name,
            title=version.title or None,
            namespace=version.namespace,
            metadata=version.metadata,
            timestamp=version.created_at,
            sources=[source_of(version, Span(chunk.start_offset, chunk.end_offset, chunk.page))],
        )


def source_of(version: Version, span: Span) -> JsonObject:
    source: JsonObject = {"type": "document", "id": version.document_name, "version": version.number}
    if span.page:
        source["page"] = span.page
    return source | {"start": span.start, "end": span.end}


def in_force(clocks: Clocks) -> Sql:
    """Returns the condition for versions in force. One holds from when it is stored, so the earlier clock decides."""
    moment = min(filter(None, [clocks.as_of, clocks.known_at]), default=None)
    if moment is None:
        return sql("published_at IS NOT NULL AND retired_at IS NULL")
    return sql("published_at <= %(moment)s AND (retired_at IS NULL OR retired_at > %(moment)s)", moment=moment)


def listed(actor: Actor, scope: Scope, narrowed: object) -> QuerySet[Version]:
    conditions = (visibility.managed(actor, scope), filters.condition(narrowed, DOCUMENT_COLUMNS))
    return Version.objects.filter(CURRENT, *(piece.condition for piece in conditions)).defer("content")


def get_document(actor: Actor, named: Scope, name: str) -> Document:
    """Returns the document of this name in exactly this scope.

    A key that is bound to ids can also read a document that was stored without those ids.
    """
    stamped = actor.scope_to_read(named)
    stamped.require_writable()
    readable = Document.objects.filter(visibility.readable(actor).condition, name=name)
    for scope in dict.fromkeys([stamped, named]):
        if document := readable.filter(scope_digest=scope.digest(actor.realm_of(scope))).first():
            return document
    raise NotFound("There is no such document in this scope.")


def versions(document: Document) -> QuerySet[Version]:
    return Version.objects.filter(document=document).defer("content")


def get_version(actor: Actor, named: Scope, name: str, number: int | None = None) -> Version:
    """Returns a version. Without a number it is the active one, or the latest upload while none is active."""
    own = versions(get_document(actor, named, name))
    if number:
        version = own.filter(number=number).first()
    else:
        version = own.filter(CURRENT).first() or own.order_by("number").last()
    if version is None:
        raise NotFound("This document has no such version.")
    return version


def get_downloadable(actor: Actor, named: Scope, name: str, number: int | None) -> Version:
    """Returns a version whose original file the actor may download.

    An original still holds what was redacted from its text, so only a key that could have sent it may have it.
    """
    version = get_version(actor, named, name, number)
    if version.redactions or not version.format:
        actor.require(role_for_evidence(version.scope, version.namespace), "Downloading a file that may hold secrets")
        actor.require_own(version.scope)
    return version


def readable_chunks(actor: Actor, **among: object) -> list[Chunk]:
    """Returns the chunks that the actor may read. Each keyword names a column, and gives the values to match."""
    chunks = list(Chunk.objects.filter(**{f"{column}__in": values for column, values in among.items()}).order_by("row"))
    readable = Version.objects.filter(visibility.readable(actor).condition).defer("content")
    owners = readable.in_bulk({chunk.version_id for chunk in chunks})
    chunks = [chunk for chunk in chunks if chunk.version_id in owners]
    for chunk in chunks:
        chunk.version = owners[chunk.version_id]
    return chunks


def cited_chunks(actor: Actor, scope: Scope, sources: Iterable[JsonObject]) -> list[Chunk]:
    """Returns the chunks that these sources of a memory in this scope cite."""
    cited = Q()
    for source in sources:
        if source["type"] == "document":
            version = Q(version__document__name=source["id"], version__number=source["version"])
            cited |= version & Q(start_offset__lt=source["end"], end_offset__gt=source["start"])
    own = Chunk.objects.filter(cited, version__document__scope_digest=scope.digest(actor.realm_of(scope)))
    return readable_chunks(actor, row=own.values("row")) if cited else []


def text_of(version: Version) -> str:
    text = Version.objects.filter(version_id=version.version_id).values_list("content", flat=True).first()
    if text is None:
        raise NotFound("This document has no such version.")
    return text
