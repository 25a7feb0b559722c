"""Indexes each memory under a few hashed keys, so that a changed one is compared with few others."""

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


def key(scope_namespace: ScopeNamespace, *parts: object) -> int:
    return hashed(str(scope_namespace.digest), scope_namespace.namespace, *parts)


def comparison_keys(scope_namespace: ScopeNamespace, state: State) -> dict[str, int]:
    """Returns a memory's keys by kind. Two memories that say the same, or the opposite, share at least one."""
    words = [word for word in clashes.affirmed(gist(state.text)) if word.stem != USER]
    if not words or state.kind == "observation":
        return {}
    keys = {"words": key(scope_namespace, "words", sorted(word.stem for word in words))}
    if answer := clashes.answer(state.text):
        keys["question"] = key(scope_namespace, "question", answer.question)
    if clashes.measures(state.text):
        keys["amount"] = key(scope_namespace, "amount", [word.stem for word in words if not word.is_number])
    return keys


def topic_key(scope_namespace: ScopeNamespace, stem: str) -> int:
    return key(scope_namespace, "topic", stem)


def evidence_key(scope_namespace: ScopeNamespace) -> int:
    """Returns the key that every memory has if it can be evidence, so that those can be counted and sampled."""
    return key(scope_namespace, "census")


def replace_keys(scope_namespace: ScopeNamespace, memory_ids: Collection[UUID], in_force: Sequence[State]) -> None:
    """Drops the keys of these memories, and stores new keys for those that are in force."""
    rows: list[tuple[object, ...]] = []
    for state in in_force:
        plain = list(comparison_keys(scope_namespace, state).values())
        if topics.is_evidence(state):
            plain.append(evidence_key(scope_namespace))
            occasion = hashed(topics.occasion(state))
            rows += [
                (topic_key(scope_namespace, stem), state.id, state.valid_from, occasion)
                for stem in topics.of(state.text)
            ]
        rows += [(plain_key, state.id, state.valid_from, None) for plain_key in plain]
    Clue.objects.filter(memory_id__in=memory_ids).delete()
    if rows:
        keys, ids, said_at, occasions = map(list, zip(*rows, strict=True))
        # The join leaves out a memory that was erased while this step ran.
        sql(
            """INSERT INTO consolidation_clue (scope_digest, key, memory_id, said_at, occasion)
               SELECT tracked.scope_digest, new.*
               FROM unnest(%(keys)s::bigint[], %(ids)s::uuid[], %(said_at)s::timestamptz[], %(occasions)s::bigint[])
                   AS new (key, id, said_at, occasion)
               JOIN consolidation_watched tracked ON tracked.memory_id = new.id
               ON CONFLICT DO NOTHING RETURNING 1""",
            keys=keys,
            ids=ids,
            said_at=said_at,
            occasions=occasions,
        ).fetch()


def latest(keys: Iterable[int], *, each: int) -> dict[int, list[UUID]]:
    """Returns the ids of at most `each` memories for each key, newest first."""
    rows = sql(
        """SELECT wanted, memory_id FROM unnest(%(keys)s::bigint[]) AS wanted, LATERAL (
               SELECT memory_id, said_at FROM consolidation_clue WHERE key = wanted
               ORDER BY said_at DESC LIMIT %(each)s
           ) newest ORDER BY said_at DESC, memory_id""",
        keys=list(set(keys)),
        each=each,
    ).fetch()
    found = defaultdict(list)
    for wanted, memory_id in rows:
        found[wanted].append(memory_id)
    return found
