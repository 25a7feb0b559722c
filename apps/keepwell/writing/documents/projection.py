"""Turns a version's text into chunks that can be searched."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from uuid import uuid5

from django.db import transaction

from keepwell.language.dates import occurred
from keepwell.store.passages import index
from keepwell.store.passages.index import Searchable
from keepwell.store.passages.models import Passage
from keepwell.writing.documents import chunking
from keepwell.writing.documents.models import Chunk, Document, Version

BATCH = 16
_TITLE_CHARACTERS = 80


@dataclass(frozen=True)
class Batch:
    chunks: list[Chunk]
    passages: list[Passage]

    @property
    def embedded(self) -> int:
        return len({passage.key for passage in self.passages if passage.embedding is not None})

    def store(self) -> None:
        """Saves the batch. The caller holds the document's lock."""
        index.store(self.passages)
        Chunk.objects.bulk_create(self.chunks, ignore_conflicts=True)


def batches(
    version: Version,
    spans: Sequence[chunking.Span],
    *,
    checkpoint: Callable[[], None] = lambda: None,
    afresh: bool = False,
) -> Iterator[Batch]:
    for start in range(0, len(spans), BATCH):
        checkpoint()
        chunks = [_chunk(version, span) for span in spans[start : start + BATCH]]
        yield Batch(chunks, index.embed((_searchable(version, chunk) for chunk in chunks), afresh=afresh))


def planned(version: Version, spans: Sequence[chunking.Span]) -> list[tuple[Chunk, Searchable]]:
    """Returns unsaved chunks, for a caller that finds their vectors itself."""
    chunks = [_chunk(version, span) for span in spans]
    return [(chunk, _searchable(version, chunk)) for chunk in chunks]


def lock(version: Version) -> bool:
    """Locks the version's document until the transaction ends. Returns False if the version is gone."""
    locked = Document.objects.filter(id=version.document_id).select_for_update().exists()
    return locked and Version.objects.filter(version_id=version.version_id).exists()


def drop_chunks(versions: Sequence[Version]) -> None:
    """Deletes the versions' chunks, and the passages that only they use. The caller holds the document's lock."""
    chunks = Chunk.objects.filter(version__in=versions)
    others = Chunk.objects.filter(version__document__in={one.document_id for one in versions})
    kept = others.exclude(version__in=versions).values("passage_key")
    Passage.objects.filter(key__in=chunks.values("passage_key").difference(kept)).delete()
    chunks.delete()


def rebuild(version: Version, *, checkpoint: Callable[[], None] = lambda: None) -> int:
    """Replaces a version's chunks with those that its text gives, and returns how many passages it repaired."""
    made = list(batches(version, chunking.chunks(version.content, version.format), checkpoint=checkpoint, afresh=True))
    chunks = [chunk for batch in made for chunk in batch.chunks]
    with transaction.atomic():
        if not lock(version):
            return 0
        before = set(Chunk.objects.filter(version=version).values_list("passage_key", flat=True))
        Chunk.objects.filter(version=version).delete()
        repaired = sum(index.repair(batch.passages) for batch in made)
        Chunk.objects.bulk_create(chunks, batch_size=500, ignore_conflicts=True)
        if former := before - {chunk.passage_key for chunk in chunks}:
            own = Passage.objects.filter(key__in=former)
            own.exclude(key__in=Chunk.objects.filter(passage_key__in=former).values("passage_key")).delete()
        Version.objects.filter(version_id=version.version_id).update(chunk_count=len(chunks))
    return repaired


def _chunk(version: Version, span: chunking.Span) -> Chunk:
    text = version.content[span.start : span.end]
    chunk = Chunk(
        id=uuid5(version.version_id, f"{span.start}-{span.end}"),
        version=version,
        text=text,
        start_offset=span.start,
        end_offset=span.end,
        page=span.page,
        heading=span.heading,
    )
    chunk.occurred_start, chunk.occurred_end = occurred(text, version.created_at) or (None, None)
    chunk.passage_key = _searchable(version, chunk).key
    return chunk


def _searchable(version: Version, chunk: Chunk) -> Searchable:
    """Returns what is indexed for a chunk.

    A document's versions share passages but two documents never do, so deleting one can remove all of its own.
    """
    label = " > ".join(filter(None, [version.title[:_TITLE_CHARACTERS], chunk.heading]))
    return Searchable(version.scope_digest, f"chunk {version.document_id}", chunk.text, label=label)
