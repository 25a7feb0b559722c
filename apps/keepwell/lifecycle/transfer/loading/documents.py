"""Loads each version of a document with its file, and cuts its text into chunks again."""

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core import storage
from keepwell.core.rows import scope_columns
from keepwell.lifecycle.transfer import identity
from keepwell.lifecycle.transfer.loading.load import Load, Outcome
from keepwell.lifecycle.transfer.loading.vectors import Vectors
from keepwell.lifecycle.transfer.records import DOCUMENTS, DocumentRecord
from keepwell.store.passages.index import Searchable
from keepwell.writing.documents import chunking, originals, projection
from keepwell.writing.documents.models import CURRENT, Chunk, Document, Version


def load_documents(load: Load) -> None:
    for [record] in load.batches(DOCUMENTS, singly=True):
        # Passages are keyed by the document's row, so that comes first.
        with load.locked_step() as erased:
            version = None if erased(record.scope) else _version(load, record)
        outcome = _outcome(version) if version else "conflicting"
        planned = _chunks(load, record, version) if version and outcome == "added" else []
        source_chunks = Chunk.objects.filter(version_id=record.version_id) if load.trusted else Chunk.objects.none()
        keys = dict(source_chunks.values_list("start_offset", "passage_key"))
        vectors = Vectors(((text, keys.get(chunk.start_offset)) for chunk, text in planned), load.checkpoint)
        with load.step(DOCUMENTS, [record]) as kept:
            if kept and version and outcome == "added":
                # Another writer may have taken the version's number while the chunks were embedded.
                outcome = _outcome(version)
            if kept and version and outcome == "added":
                load.spend({Meter.DOCUMENT_PAGES: charges.pages_in(version.content, version.pages)})
                path = originals.path_of(load.actor.workspace_id, version)
                storage.remove(path)  # an earlier attempt may have left one
                originals.save(path, load.reader.original(record))
                _publish(record, version, [chunk for chunk, _ in planned])
                vectors.store([text for _, text in planned])
            load.count(outcome, DOCUMENTS.name, len(kept))


def _version(load: Load, record: DocumentRecord) -> Version:
    owner = scope_columns(load.actor.realm_of(record.scope), record.scope)
    document, _ = Document.objects.get_or_create(
        scope_digest=owner["scope_digest"], name=record.id, defaults=owner | {"namespace": record.namespace}
    )
    return Version(
        **owner,
        **record.model_dump(include={"operation_id", "namespace", "size", "sha256", "redactions", "format", "pages"}),
        **record.model_dump(include={"created_at", "published_at", "retired_at"}),
        version_id=identity.resolve(load.actor, identity.VERSIONS, [record.version_id])[record.version_id],
        imported_by=load.job.operation_id,
        document=document,
        document_name=record.id,
        number=record.version,
        encoding=record.encoding or "",
    )


def _outcome(version: Version) -> Outcome:
    """Returns what becomes of a version. Memories cite it by its number, so it cannot be given another one."""
    if Version.objects.filter(version_id=version.version_id).exists():
        return "known"
    document = Document.objects.filter(id=version.document_id, namespace=version.namespace)
    free = document.exclude(version__number=version.number).exists()
    return "added" if free else "conflicting"


def _chunks(load: Load, record: DocumentRecord, version: Version) -> list[tuple[Chunk, Searchable]]:
    words = [record.title, record.metadata, record.sent_as.model_dump(), record.text]
    version.title, version.metadata, version.hints, version.content = load.redacted(
        record.scope, record.namespace, words
    )
    return projection.planned(version, chunking.chunks(version.content, version.format))


def _publish(record: DocumentRecord, version: Version, chunks: list[Chunk]) -> None:
    document = Document.objects.select_for_update().get(id=version.document_id)
    if current := Version.objects.filter(CURRENT, document=document).defer("content").first():
        if current.number > version.number:
            version.retired_at = version.retired_at or version.published_at
        elif not version.retired_at:
            Version.objects.filter(version_id=current.version_id).update(retired_at=version.published_at)
    version.chunk_count = len(chunks)
    version.embedded = len(chunks)
    version.save(force_insert=True)
    Version.objects.filter(version_id=version.version_id).update(created_at=record.created_at)
    Document.objects.filter(id=document.id).update(uploads=max(document.uploads, version.number))
    Chunk.objects.bulk_create(chunks, batch_size=500)
