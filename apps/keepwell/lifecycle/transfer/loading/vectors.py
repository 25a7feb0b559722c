"""Provides the passages that a batch needs: copied from the project that a branch comes from, or else embedded."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from uuid import UUID

from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.lifecycle.transfer.loading.load import Load
from keepwell.store.passages import index
from keepwell.store.passages.index import Searchable
from keepwell.store.passages.models import Passage
from keepwell.store.passages.space import current_space, lock_current_space


class Vectors:
    """The passages of one batch. Make it outside the batch's transaction, and call `store` inside."""

    def __init__(self, wanted: Iterable[tuple[Searchable, UUID | None]], checkpoint: Callable[[], None]) -> None:
        """Embeds what cannot be copied. Each text comes with the key of a passage to copy, if there may be one."""
        self._wanted = {searchable.key: (searchable, source_key) for searchable, source_key in wanted}
        sources = Passage.objects.filter(key__in={source_key for _, source_key in self._wanted.values() if source_key})
        found = set(sources.filter(space_id=current_space().id).values_list("key", flat=True))
        lacking = (searchable for searchable, source_key in self._wanted.values() if source_key not in found)
        self._embedded = index.embed(lacking, checkpoint=checkpoint)

    def store(self, searchables: Collection[Searchable]) -> None:
        """Stores the passages of the records that were in fact written."""
        needed = {searchable.key: searchable for searchable in searchables}
        copies = [self._wanted[key] for key in sorted(needed.keys() & self._wanted) if self._wanted[key][1]]
        if copies:
            sql(
                """INSERT INTO passages_passage
                       (key, scope_digest, position, space_id, length, embedding, lexemes, text)
                   SELECT new.key, new.scope_digest, position, space_id, length, embedding, lexemes, text
                   FROM unnest(%(keys)s::uuid[], %(scope_digests)s::uuid[], %(source_keys)s::uuid[])
                        AS new (key, scope_digest, source_key)
                   JOIN passages_passage p ON p.key = source_key AND space_id = %(space_id)s
                   ON CONFLICT DO NOTHING RETURNING 1""",
                keys=[searchable.key for searchable, _ in copies],
                scope_digests=[searchable.scope_digest for searchable, _ in copies],
                source_keys=[source_key for _, source_key in copies],
                space_id=lock_current_space().id,
            ).fetch()
        ready = [passage for passage in self._embedded if passage.key in needed]
        rest = needed.keys() - {passage.key for passage in ready}
        # This embeds only if a source passage was deleted, or a record's outcome changed, since `__init__` ran.
        index.store([*ready, *index.embed(needed[key] for key in rest)])


def with_source_key(load: Load, scope: Scope, searchable: Searchable) -> tuple[Searchable, UUID | None]:
    """Pairs the text of a memory or a message with its passage's key in the project that a branch comes from.

    That key follows from the project, the scope and the text. It is None unless this is a branch.
    """
    source = load.stored.realm_id
    branching = source != load.actor.project_id
    return searchable, replace(searchable, scope_digest=scope.digest(source)).key if branching else None
