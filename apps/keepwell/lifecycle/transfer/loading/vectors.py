"""The passages that a batch needs: copied from the project that a branch comes from, or else embedded."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from uuid import UUID

from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.lifecycle.transfer.loading.load import Load
from keepwell.store.passages import index
from keepwell.store.passages.index import Searchable
from keepwell.store.passages.models import Passage
from keepwell.store.passages.space import current_space, held_space


class Vectors:
    """Make it outside the batch's transaction, and `store` it inside."""

    def __init__(self, wanted: Iterable[tuple[Searchable, UUID | None]], checkpoint: Callable[[], None]) -> None:
        """With each text comes the key of a passage that has the same, if there may be one."""
        self._wanted = {searchable.key: (searchable, twin) for searchable, twin in wanted}
        twins = Passage.objects.filter(key__in={twin for _, twin in self._wanted.values() if twin})
        found = set(twins.filter(space_id=current_space().id).values_list("key", flat=True))
        lacking = (searchable for searchable, twin in self._wanted.values() if twin not in found)
        self._embedded = index.embed(lacking, checkpoint=checkpoint)

    def store(self, searchables: Collection[Searchable]) -> None:
        """Those of the records that were written after all."""
        needed = {searchable.key: searchable for searchable in searchables}
        if copies := [self._wanted[key] for key in sorted(needed.keys() & self._wanted) if self._wanted[key][1]]:
            sql(
                """INSERT INTO passages_passage
                       (key, scope_digest, position, space_id, length, embedding, lexemes, text)
                   SELECT new.key, new.scope_digest, position, space_id, length, embedding, lexemes, text
                   FROM unnest(%s::uuid[], %s::uuid[], %s::uuid[]) AS new (key, scope_digest, twin)
                   JOIN passages_passage p ON p.key = twin AND space_id = %s ON CONFLICT DO NOTHING RETURNING 1""",
                [searchable.key for searchable, _ in copies],
                [searchable.scope_digest for searchable, _ in copies],
                [twin for _, twin in copies],
                held_space().id,
            ).fetch()
        ready = [passage for passage in self._embedded if passage.key in needed]
        rest = needed.keys() - {passage.key for passage in ready}
        # Finds work only if a twin went, or a record changed its fate, since we looked.
        index.store([*ready, *index.embed(needed[key] for key in rest)])


def twinned(load: Load, scope: Scope, searchable: Searchable) -> tuple[Searchable, UUID | None]:
    """For a memory or a message, whose key follows from its project, scope and text."""
    source = load.stored.realm_id
    branching = source != load.actor.project_id
    return searchable, replace(searchable, scope_digest=scope.digest(source)).key if branching else None
