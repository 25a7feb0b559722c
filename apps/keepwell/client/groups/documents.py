"""Methods for documents."""

from typing import Literal, Unpack

from keepwell.client.encoding import quote_id
from keepwell.client.fields import Object, Scope, ScopeListing, Start, Write
from keepwell.client.files import Source, Target, name_of
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, download, listing, start
from keepwell.client.replies import DeletedDocument, Document, DocumentText, Operation


class NewDocument(Scope, Start, total=False):
    title: str | None
    format: Literal["text", "markdown", "html", "pdf", "docx", "xlsx", "pptx", "csv", "json"] | None
    encoding: str | None
    namespace: str | None
    metadata: Object | None


class AtVersion(Scope, total=False):
    version: int | None


class Proposing(Scope, Start, total=False):
    limit: int
    start: int
    end: int | None


class DocumentRemoval(Scope, Write):
    pass


class Documents(Group[D]):
    @Method
    def put(self, document_id: str, text: str, **fields: Unpack[NewDocument]) -> Plan[Operation]:
        """Add a text as a document, or as its new version."""
        return start("PUT", f"/documents/{quote_id(document_id)}", {"text": text, **fields})

    @Method
    def upload(
        self, document_id: str, file: Source, *, filename: str | None = None, **fields: Unpack[NewDocument]
    ) -> Plan[Operation]:
        """Add a path, bytes or an open file as a document, or as its new version."""
        path = f"/documents/{quote_id(document_id)}"
        return start("PUT", path, fields, file=file, filename=filename or name_of(file))

    @Method
    def get(self, document_id: str, **fields: Unpack[AtVersion]) -> Plan[Document]:
        return ask(Document, "GET", f"/documents/{quote_id(document_id)}", fields)

    @Paged
    def list(self, *, filters: Object | None = None, **fields: Unpack[ScopeListing]) -> Listing[Document]:
        return listing(Document, "/documents", {"filters": filters, **fields})

    @Paged
    def versions(self, document_id: str, **fields: Unpack[ScopeListing]) -> Listing[Document]:
        return listing(Document, f"/document-versions/{quote_id(document_id)}", fields)

    @Method
    def text(self, document_id: str, **fields: Unpack[AtVersion]) -> Plan[DocumentText]:
        """Return the text that was read from the document."""
        return ask(DocumentText, "GET", f"/document-texts/{quote_id(document_id)}", fields)

    @Method
    def download(self, document_id: str, to: Target, **fields: Unpack[AtVersion]) -> Plan[None]:
        """Write the original to a path or an open file."""
        return download(f"/document-originals/{quote_id(document_id)}", to, fields)

    @Method
    def propose_memories(self, document_id: str, **fields: Unpack[Proposing]) -> Plan[Operation]:
        """Propose the document's sentences as memories, for review."""
        return start("POST", f"/document-proposals/{quote_id(document_id)}", fields)

    @Method
    def delete(self, document_id: str, **fields: Unpack[DocumentRemoval]) -> Plan[DeletedDocument]:
        return ask(DeletedDocument, "DELETE", f"/documents/{quote_id(document_id)}", fields)
