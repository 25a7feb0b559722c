"""Copies the active space's passages into another space, and switches to it."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from keepwell.core.errors import Conflict
from keepwell.core.sql import sql
from keepwell.store.passages import index
from keepwell.store.passages.models import Passage, Space

BATCH = 64


class Copy(NamedTuple):
    original_id: int
    vector: str


class Move(NamedTuple):
    """A move takes a workspace from one embedding model's space to another's."""

    source: Space
    target: Space
    backwards: bool
    """The move is a rollback, which a second rollback must not undo."""

    def uncopied(self) -> QuerySet[Passage]:
        copies = Passage.objects.filter(key=OuterRef("key"), position=OuterRef("position"), space=self.target)
        after = Space.objects.filter(id=self.target.id).values_list("copied_to", flat=True).first() or 0
        return Passage.objects.filter(~Exists(copies), space=self.source, id__gt=after)

    def embed_next(self, up_to: int) -> list[Copy]:
        batch = list(self.uncopied().filter(id__lte=up_to).order_by("id").values_list("id", "text")[:BATCH])
        if not batch:
            return []
        vectors = index.vectors_in(self.target, [text for _, text in batch])
        return [Copy(id_, index.vector_literal(vector)) for (id_, _), vector in zip(batch, vectors, strict=True)]

    def store(self, copies: Sequence[Copy]) -> int:
        """Saves the copies and counts them. Call it in a transaction.

        The text comes from the original's row, so a passage that was erased meanwhile stays erased.
        """
        self._lock_spaces()
        # A locked original is being deleted, and is skipped. If that is rolled back, the next batch has it again.
        stored = sql(
            """INSERT INTO passages_passage (key, position, space_id, scope_digest, length, embedding, lexemes, text)
               SELECT key, position, %(target)s, scope_digest, length, vector::halfvec, lexemes, text
               FROM passages_passage p
               JOIN unnest(%(ids)s::bigint[], %(vectors)s::text[]) AS copy (id, vector) USING (id)
               FOR KEY SHARE OF p SKIP LOCKED ON CONFLICT DO NOTHING RETURNING 1""",
            target=self.target.id,
            ids=[copy.original_id for copy in copies],
            vectors=[copy.vector for copy in copies],
        ).fetch()
        if copies and len(stored) == len(copies):
            self.record_progress(copies[-1].original_id)
        return len(stored)

    def record_progress(self, passage_id: int) -> None:
        """Records the progress. Call it in a transaction, once every passage up to this one is committed and copied."""
        self._lock_spaces()
        Space.objects.filter(id=self.target.id).update(copied_to=passage_id)

    def switch(self) -> None:
        """Makes the target the active space. Call it with writers locked out, and nothing left to copy."""
        self._lock_spaces()
        used = Space.objects.get(id=self.source.id).accepted
        Space.objects.update(copied_to=0)
        Space.objects.filter(id=self.source.id).update(active=False, left_at=None if self.backwards else timezone.now())
        Space.objects.filter(id=self.target.id).update(
            active=True,
            # Running servers keep the settings that they started with.
            accepted=used and sorted({*used, self.source.model}),
            revision=F("revision") + 1,
        )

    def _lock_spaces(self) -> None:
        spaces = Space.objects.filter(dropping=False).order_by("id").select_for_update(no_key=True)
        active = dict(spaces.values_list("id", "active"))
        if not active.get(self.source.id) or self.target.id not in active:
            raise Conflict("Another move or a compaction overtook this move; start it again.", code="move_overtaken")


def latest_id() -> int:
    """Returns the highest id of a passage. With writers locked out, no lower one is still to be committed."""
    [(latest,)] = sql("SELECT coalesce(max(id), 0) AS latest FROM passages_passage").fetch()
    return int(latest)
