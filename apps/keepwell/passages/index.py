"""Makes text searchable, in two steps: embed (slow, outside transactions), then store."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID, uuid5

import numpy as np
import orjson
from django.db import connection
from numpy.typing import NDArray
from semantic_text_splitter import TextSplitter

from keepwell.inference.embedder import get_embedder
from keepwell.passages import terms
from keepwell.passages.models import Passage
from keepwell.passages.space import current_space

WINDOW_CHARACTERS = 1000
_BATCH = 64
_splitter = TextSplitter(WINDOW_CHARACTERS, overlap=80)


@dataclass(frozen=True)
class Searchable:
    scope_digest: UUID
    record_type: str
    text: str
    label: str = ""
    """Put before every window, such as the speaker's name."""

    @cached_property
    def key(self) -> UUID:
        return uuid5(self.scope_digest, f"{self.record_type}\x00{self.label}\x00{self.text}")

    def windows(self) -> list[str]:
        return [f"{self.label}: {window}" if self.label else window for window in _splitter.chunks(self.text)]


def embed(searchables: Iterable[Searchable], *, checkpoint: Callable[[], None] = lambda: None) -> list[Passage]:
    """Unsaved passages for those texts that have none yet."""
    wanted = {searchable.key: searchable for searchable in searchables}
    if not wanted:
        return []
    space = current_space()
    stored = set(Passage.objects.filter(key__in=wanted, space_id=space.id).values_list("key", flat=True))
    passages = [
        Passage(key=key, position=position, space_id=space.id, scope_digest=searchable.scope_digest, text=window)
        for key, searchable in wanted.items()
        if key not in stored
        for position, window in enumerate(searchable.windows())
    ]
    for start in range(0, len(passages), _BATCH):
        checkpoint()
        batch = passages[start : start + _BATCH]
        for passage, vector in zip(batch, get_embedder().embed_passages([p.text for p in batch]), strict=True):
            passage.embedding = vector
    return passages


def store(passages: Sequence[Passage]) -> None:
    # One order for every writer, so that two who share passages cannot deadlock.
    ordered = sorted(passages, key=lambda passage: (passage.key, passage.position))
    with connection.cursor() as cursor:
        for start in range(0, len(ordered), _BATCH):
            batch = ordered[start : start + _BATCH]
            row = f"(%s, %s, %s, %s, %s, %s::halfvec, to_tsvector('{terms.LANGUAGE}', %s), %s)"
            cursor.execute(
                "INSERT INTO passages_passage (key, position, space_id, scope_digest, length, embedding, lexemes, text)"
                f" VALUES {', '.join([row] * len(batch))} ON CONFLICT DO NOTHING",
                [value for passage in batch for value in _columns(passage)],
            )


def vector_literal(vector: NDArray[np.float32]) -> str:
    return orjson.dumps(np.ascontiguousarray(vector), option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _columns(passage: Passage) -> list[UUID | int | str]:
    words = terms.passage_words(passage.text)
    place: list[UUID | int | str] = [passage.key, passage.position, passage.space_id, passage.scope_digest]
    return [*place, len(words), vector_literal(passage.embedding), " ".join(words), passage.text]
