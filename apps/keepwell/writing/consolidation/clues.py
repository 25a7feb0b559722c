"""Files each memory under a few keys, so that a changed one is compared with a few others and not with its scope."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from keepwell.core.sql import sql
from keepwell.store.memories.relations import USER
from keepwell.store.memories.state import State
from keepwell.writing.consolidation import clashes, topics
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.models import Clue
from keepwell.writing.extraction.sameness import gist


def hashed(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


def key(shelf: ScopeNamespace, *parts: object) -> int:
    return hashed(str(shelf.digest), shelf.namespace, *parts)


def comparing(shelf: ScopeNamespace, state: State) -> dict[str, int]:
    """Two that say the same, or the opposite, share at least one of these."""
    words = [word for word in clashes.affirmed(gist(state.text)) if word.stem != USER]
    if not words or state.kind == "observation":
        return {}
    keys = {"words": key(shelf, "words", sorted(word.stem for word in words))}
    if answer := clashes.answer(state.text):
        keys["question"] = key(shelf, "question", answer.question)
    if clashes.measures(state.text):
        keys["amount"] = key(shelf, "amount", [word.stem for word in words if not word.is_number])
    return keys


def topic_key(shelf: ScopeNamespace, stem: str) -> int:
    return key(shelf, "topic", stem)


def census_key(shelf: ScopeNamespace) -> int:
    """Every memory that can be evidence has this one, so that they can be counted."""
    return key(shelf, "census")


def refile(shelf: ScopeNamespace, memory_ids: Collection[UUID], in_force: Sequence[State]) -> None:
    rows: list[tuple[object, ...]] = []
    for state in in_force:
        plain = list(comparing(shelf, state).values())
        if topics.is_evidence(state):
            plain.append(census_key(shelf))
            occasion = hashed(topics.occasion(state))
            rows += [(topic_key(shelf, stem), state.id, state.valid_from, occasion) for stem in topics.of(state.text)]
        rows += [(one, state.id, state.valid_from, None) for one in plain]
    Clue.objects.filter(memory_id__in=memory_ids).delete()
    if rows:
        # The join leaves out a memory that was erased while this step ran.
        sql(
            """INSERT INTO consolidation_clue (scope_digest, key, memory_id, said_at, occasion)
               SELECT w.scope_digest, new.* FROM unnest(%s::bigint[], %s::uuid[], %s::timestamptz[], %s::bigint[])
                   AS new (key, id, said_at, occasion)
               JOIN consolidation_watched w ON w.memory_id = new.id ON CONFLICT DO NOTHING RETURNING 1""",
            *map(list, zip(*rows, strict=True)),
        ).fetch()


def latest(keys: Iterable[int], *, each: int) -> dict[int, list[UUID]]:
    """The memories under each key, newest first."""
    found = defaultdict(list)
    for one, memory_id in sql(
        """SELECT wanted, memory_id FROM unnest(%s::bigint[]) AS wanted, LATERAL (
               SELECT memory_id, said_at FROM consolidation_clue WHERE key = wanted
               ORDER BY said_at DESC LIMIT %s
           ) c ORDER BY said_at DESC, memory_id""",
        list(set(keys)),
        each,
    ).fetch():
        found[one].append(memory_id)
    return found
