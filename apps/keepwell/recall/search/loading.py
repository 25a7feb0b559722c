"""Reads records that have passed the visibility rule into a corpus."""

import numpy as np
from numpy.typing import NDArray

from keepwell.core.actor import Origin
from keepwell.core.sql import Sql, joined, sql
from keepwell.recall.search.corpus import CAUSAL, ENTITY_TYPES, NAMED, RECORD, RELATED, Columns, Corpus, name_hash
from keepwell.recall.search.pool import CHUNK, MEMORY, MESSAGE, NO_ROWS, REF_TYPES, rows_of
from keepwell.store.memories.relations import first_word, name_key
from keepwell.store.passages.space import ActiveSpace
from keepwell.writing.documents.selectors import CHUNKS

_ORIGIN = Sql(f"array_position(ARRAY{[str(origin) for origin in Origin]}, origin) - 1")
_DAYS = Sql(
    "coalesce(occurred_start - '1970-01-01', 'NaN'::float), coalesce(occurred_end - '1970-01-01', 'NaN'::float)"
)

# All list the columns of RECORD, then the passages' key.
_MEMORIES = f"""
SELECT row * {REF_TYPES} + {MEMORY},
       hashtextextended(concat_ws(' ', sources->0->>'run_id', sources->0->>'conversation_id', sources->0->>'id'), 0),
       0, 0, '', (date_part('epoch', valid_from) + offset_seconds) / 86400, %s,
       date_part('epoch', last_verified_at) / 86400, %s, confidence, FALSE, kind = 'observation',
       kind = 'procedural', coalesce(episode->>'lesson', episode->>'outcome') IS NOT NULL, passage_key
FROM memories_memory WHERE row = ANY(%s::bigint[])"""
_MESSAGES = f"""
SELECT row * {REF_TYPES} + {MESSAGE}, hashtextextended(concat_ws(' ', nullif(run_id, ''), conversation_id, id), 0),
       thread_id, position, name, (date_part('epoch', said_at) + offset_seconds) / 86400, %s,
       'Infinity'::float, %s, 1, strpos(right(text, 300), '?') > 0, FALSE, FALSE, FALSE, passage_key
FROM conversations_message WHERE row = ANY(%s::bigint[])"""
_CHUNKS = f"""
SELECT row * {REF_TYPES} + {CHUNK}, uuid_hash_extended(id, 0), 0, 0, '', date_part('epoch', created_at) / 86400, %s,
       'Infinity'::float, {Origin.EXTERNAL.rank}, 1, FALSE, FALSE, FALSE, FALSE, passage_key
FROM {CHUNKS} WHERE row = ANY(%s::bigint[])"""
_PASSAGES = """
SELECT r.*, p.id, p.length, halfvec_send(p.embedding), coalesce((
    SELECT string_agg(int4send(hashtext(lexeme)) || int4send(cardinality(positions)), '') FROM unnest(p.lexemes)
), '')
FROM (%s) r JOIN passages_passage p ON p.key = r.passage_key AND p.space_id = %s ORDER BY 1, p.position"""
_VECTOR_HEADER = 2  # in half floats


def load(refs: NDArray[np.int64], space: ActiveSpace) -> Corpus:
    selects = [
        sql(_MEMORIES, _DAYS, _ORIGIN, rows_of(MEMORY, refs)),
        sql(_MESSAGES, _DAYS, _ORIGIN, rows_of(MESSAGE, refs)),
    ]
    if (chunks := rows_of(CHUNK, refs)) != NO_ROWS:
        selects.append(sql(_CHUNKS, _DAYS, chunks))
    found = sql(_PASSAGES, joined(" UNION ALL ", selects), space.id).fetch()
    *fields, _, ids, lengths, vectors, terms = zip(*found, strict=True) if found else [()] * (len(RECORD) + 5)
    columns = dict(zip(RECORD, fields, strict=True))
    speakers = {name: name_hash(first_word(name_key(name))) for name in set(columns["speaker"])}
    columns["speaker"] = tuple(speakers[name] for name in columns["speaker"])
    loaded, first, record = np.unique(np.array(columns["ref"], np.int64), return_index=True, return_inverse=True)
    halves = np.frombuffer(b"".join(vectors), ">f2").reshape(len(found), _VECTOR_HEADER + space.dimensions)
    pairs = np.frombuffer(b"".join(terms), ">i4").reshape(-1, 2)
    return Corpus(
        {name: np.array(columns[name], kind)[first] for name, kind in RECORD.items()},
        {
            "of": record,
            "id": np.array(ids, np.int64),
            "length": np.array(lengths, np.float32),
            "vector": halves[:, _VECTOR_HEADER:].astype(np.float32),
        },
        {
            "of": np.repeat(np.arange(len(found)), np.array([len(one) // 8 for one in terms], np.intp)),
            "hash": pairs[:, 0].astype(np.int32),
            "count": pairs[:, 1].astype(np.float32),
        },
        _names(loaded),
    )


def _names(refs: NDArray[np.int64]) -> Columns:
    found = sql(
        f"""SELECT memory_row * {REF_TYPES} + {MEMORY}, uuid_hash_extended(entity_id, 0), alias, type, predicates
            FROM memories_naming WHERE memory_row = ANY(%s::bigint[])""",
        rows_of(MEMORY, refs),
    ).fetch()
    parts = [CAUSAL if "causes" in predicates.split() else RELATED if predicates else NAMED for *_, predicates in found]
    return {
        "of": np.searchsorted(refs, np.array([row[0] for row in found], np.int64)),
        "entity": np.array([row[1] for row in found], np.int64),
        "alias": np.array([name_hash(row[2]) for row in found], np.int64),
        "type": np.array([ENTITY_TYPES.index(row[3]) for row in found], np.int8),
        "part": np.array(parts, np.int8),
    }
