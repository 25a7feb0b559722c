"""Makes text searchable, in two steps: embed (slow, outside transactions), then store."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID, uuid5

import numpy as np
import orjson
from django.db import connection, transaction
from numpy.typing import NDArray
from semantic_text_splitter import TextSplitter

from keepwell.core.sql import sql
from keepwell.store.passages import terms
from keepwell.store.passages.models import Passage, Space
from keepwell.store.passages.space import ActiveSpace, changed_model, current_space, embedder_of, lock_current_space

WINDOW_CHARACTERS = 1000
_BATCH = 64
_splitter = TextSplitter(WINDOW_CHARACTERS, overlap=80)
_OVERWRITE = """(key, space_id, position) DO UPDATE
SET (scope_digest, length, embedding, lexemes, text) = (
    excluded.scope_digest, excluded.length, excluded.embedding, excluded.lexemes, excluded.text)
WHERE (p.scope_digest, p.length, halfvec_send(p.embedding), p.lexemes, p.text) <> (
    excluded.scope_digest, excluded.length, halfvec_send(excluded.embedding), excluded.lexemes, excluded.text)"""


@dataclass(frozen=True)
class Searchable:
    """A searchable is the text of one record. It is split into windows, and each window is stored as a passage."""

    scope_digest: UUID
    record_type: str
    text: str
    label: str = ""
    """This is put before every window. It may be the speaker's name, for example."""

    @cached_property
    def key(self) -> UUID:
        return uuid5(self.scope_digest, f"{self.record_type}\x00{self.label}\x00{self.text}")

    def windows(self) -> list[str]:
        return [f"{self.label}: {window}" if self.label else window for window in _splitter.chunks(self.text)]


def embed(
    searchables: Iterable[Searchable], *, checkpoint: Callable[[], None] = lambda: None, afresh: bool = False
) -> list[Passage]:
    """Returns unsaved passages for the texts. Those that are stored already get no vector, unless `afresh`."""
    wanted = {searchable.key: searchable for searchable in searchables}
    if not wanted:
        return []
    space = current_space()
    passages = [
        Passage(key=key, position=position, space_id=space.id, scope_digest=searchable.scope_digest, text=window)
        for key, searchable in wanted.items()
        for position, window in enumerate(searchable.windows())
    ]
    _embed_in_place(passages if afresh else _unstored(passages, space), space, checkpoint)
    return passages


def store(passages: Sequence[Passage]) -> None:
    """Saves the passages. Call it in the transaction that writes their records, or compaction may delete them."""
    if not passages:
        return
    with transaction.atomic(savepoint=False):
        space = lock_current_space()
        # Since `embed`, the workspace may have switched models, or a passage that it saw may have been removed.
        ready = [passage for passage in passages if _is_ready(passage, space)]
        late = _unstored([passage for passage in passages if not _is_ready(passage, space)], space)
        _embed_in_place(late, space)
        _insert([*ready, *late], on_conflict="DO NOTHING")


def repair(passages: Sequence[Passage]) -> int:
    """Saves passages that were embedded afresh over those that differ, and counts the rows that it put right."""
    if not passages:
        return 0
    with transaction.atomic(savepoint=False):
        space = lock_current_space()
        _embed_in_place([passage for passage in passages if not _is_ready(passage, space)], space)
        windows = Counter(passage.key for passage in passages)
        surplus = sql(
            """DELETE FROM passages_passage p USING unnest(%(keys)s::uuid[], %(windows)s::int[]) AS own (key, windows)
               WHERE p.key = own.key AND p.space_id = %(space_id)s AND p.position >= own.windows RETURNING 1""",
            keys=list(windows),
            windows=list(windows.values()),
            space_id=space.id,
        ).fetch()
        return len(surplus) + _insert(passages, on_conflict=_OVERWRITE)


def vectors_in(space: ActiveSpace | Space, texts: Sequence[str]) -> NDArray[np.float32]:
    vectors = embedder_of(space).embed_passages(texts)
    if vectors.shape[1] != space.dimensions:
        raise changed_model(space)
    return vectors


def _is_ready(passage: Passage, space: ActiveSpace) -> bool:
    return passage.embedding is not None and passage.space_id == space.id


def _unstored(passages: Sequence[Passage], space: ActiveSpace) -> list[Passage]:
    found = Passage.objects.filter(key__in={passage.key for passage in passages}, space_id=space.id)
    stored = set(found.values_list("key", flat=True))
    return [passage for passage in passages if passage.key not in stored]


def _embed_in_place(
    passages: Sequence[Passage], space: ActiveSpace, checkpoint: Callable[[], None] = lambda: None
) -> None:
    for start in range(0, len(passages), _BATCH):
        checkpoint()
        batch = passages[start : start + _BATCH]
        for passage, vector in zip(batch, vectors_in(space, [one.text for one in batch]), strict=True):
            passage.space_id = space.id
            passage.embedding = vector


def _insert(passages: Sequence[Passage], *, on_conflict: str) -> int:
    # Every writer inserts in the same order, so that two who share passages cannot deadlock.
    ordered = sorted(passages, key=lambda passage: (passage.key, passage.position))
    written = 0
    with connection.cursor() as cursor:
        for start in range(0, len(ordered), _BATCH):
            batch = ordered[start : start + _BATCH]
            row = f"(%s, %s, %s, %s, %s, %s::halfvec, to_tsvector('{terms.LANGUAGE}', %s), %s)"
            cursor.execute(
                f"""INSERT INTO passages_passage AS p
                        (key, position, space_id, scope_digest, length, embedding, lexemes, text)
                    VALUES {", ".join([row] * len(batch))} ON CONFLICT {on_conflict}""",
                [value for passage in batch for value in _columns(passage)],
            )
            written += cursor.rowcount
    return written


def vector_literal(vector: NDArray[np.float32]) -> str:
    return orjson.dumps(np.ascontiguousarray(vector), option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _columns(passage: Passage) -> list[UUID | int | str]:
    words = terms.passage_words(passage.text)
    place: list[UUID | int | str] = [passage.key, passage.position, passage.space_id, passage.scope_digest]
    return [*place, len(words), vector_literal(passage.embedding), " ".join(words), passage.text]
