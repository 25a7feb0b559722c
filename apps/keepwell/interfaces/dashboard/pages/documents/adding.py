"""Adding a document, or a version of one, and following it until it can be searched."""

from uuid import UUID

from keepwell.core import limits
from keepwell.core.actor import Role
from keepwell.core.errors import Invalid, NotFound
from keepwell.core.shapes import Name, Scoped
from keepwell.core.storable import require_storable
from keepwell.interfaces.dashboard.pages.documents.reading import document_url
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.operations import control
from keepwell.writing.documents import lifecycle, selectors
from keepwell.writing.documents.uploads import NewDocument, Upload
from keepwell.writing.ingestion.documents import put_document


class ReplacedDocument(Scoped):
    id: Name | None = None


class DocumentForm(NewDocument):
    id: Name | None = None


@page("documents/new", Role.AGENT)
def new_document(visit: Visit, query: ReplacedDocument) -> Render:
    earlier = selectors.get_version(visit.actor, query.scope, query.id) if query.id else None
    naming = {"id": query.id, **vars(query.scope)}
    return Render("documents/new.html", {"earlier": earlier, "naming": naming, "most_bytes": limits.REQUEST_BYTES})


@action("documents/add", Role.AGENT, file_bytes=limits.REQUEST_BYTES)
def add_document(visit: Visit, form: DocumentForm) -> Done:
    file = _uploaded_file(visit)
    if (file is None) == (form.text is None):
        raise Invalid("Choose a file or paste some text, but not both.")
    if bool(form.shared) == bool(form.scope.ids):
        raise Invalid("Name a user, an agent or a run, or else share the document and leave those empty.")
    name = form.id or (file and file.filename)
    if not name:
        raise Invalid("Give the pasted text a name.")
    operation = put_document(visit.actor, name, form, file)
    return Done(to=visit.url("document_upload", operation.id))


@action("documents/replace", Role.AGENT, file_bytes=limits.REQUEST_BYTES)
def replace_document(visit: Visit, form: DocumentForm) -> Done:
    """Uploads a new version. The form has no field for metadata, so the active version's metadata is kept."""
    earlier = selectors.get_version(visit.actor, form.scope, form.id or "")
    return add_document(visit, form.model_copy(update={"metadata": earlier.metadata}))


@page("documents/uploads/<uuid:operation_id>", Role.READER)
def document_upload(visit: Visit, operation_id: UUID) -> Render | Done:
    operation = control.get(visit.actor, operation_id)
    if operation.kind != lifecycle.KIND:
        raise NotFound("There is no such upload.")
    if not operation.result:
        return Render("documents/upload.html", {"operation": operation})
    unchanged = operation.result["outcome"] == "unchanged"
    message = (
        "It is the same as the latest version, so nothing changed." if unchanged else "The document can be searched."
    )
    return Done(message, document_url(visit, "document", operation.result["document_id"], operation.scope))


def _uploaded_file(visit: Visit) -> Upload | None:
    sent = visit.request.FILES.get("file")
    if sent is None:
        return None
    limits.require_within(sent.size or 0, limits.REQUEST_BYTES, field="file", unit="bytes")
    name = sent.name or ""
    media_type = (sent.content_type or "")[: limits.ID_CHARACTERS].lower()
    require_storable([name, media_type], ("file",))
    return Upload(sent.read(), name, media_type)
