"""Loads records from the database into a corpus. The caller has already checked that they are visible."""

import numpy as np
from numpy.typing import NDArray

from keepwell.core.actor import Origin
from keepwell.core.sql import Sql, joined, sql
from keepwell.recall.search.corpus import CAUSAL, ENTITY_TYPES, NAMED, RECORD, RELATED, Columns, Corpus, name_hash
from keepwell.recall.search.visible_records import CHUNK, MEMORY, MESSAGE, NO_ROWS, ref_sql, rows_of
from keepwell.store.memories.relations import first_word, name_key
from keepwell.store.passages.space import ActiveSpace
from keepwell.writing.documents.selectors import CHUNKS

# The origins are written into the text, because the driver is slow to send a list, and this is on the path of a search.
_ORIGIN_RANK = Sql(f"array_position(ARRAY{[str(origin) for origin in Origin]}, origin) - 1")
_FIRST_DAY = Sql("coalesce(occurred_start - '1970-01-01', 'NaN'::float)")
_LAST_DAY = Sql("coalesce(occurred_end - '1970-01-01', 'NaN'::float)")

# Each of these three selects the columns of RECORD, in its order, and then the key of the record's passages.
_MEMORIES = """
SELECT %(ref)s AS ref,
    hashtextextended(concat_ws(' ', sources->0->>'run_id', sources->0->>'conversation_id', sources->0->>'id'), 0)
        AS link,
    0 AS thread, 0 AS position, '' AS speaker,
    (date_part('epoch', valid_from) + offset_seconds) / 86400 AS said,
    %(first_day)s AS first_day, %(last_day)s AS last_day,
    date_part('epoch', last_verified_at) / 86400 AS verified,
    %(origin)s AS origin, confidence,
    FALSE AS asks, kind = 'observation' AS observation, kind = 'procedural' AS procedure,
    coalesce(episode->>'lesson', episode->>'outcome') IS NOT NULL AS lesson,
    passage_key
FROM memories_memory WHERE row = ANY(%(rows)s::bigint[])"""
_MESSAGES = """
SELECT %(ref)s AS ref,
    hashtextextended(concat_ws(' ', nullif(run_id, ''), conversation_id, id), 0) AS link,
    thread_id AS thread, position, name AS speaker,
    (date_part('epoch', said_at) + offset_seconds) / 86400 AS said,
    %(first_day)s AS first_day, %(last_day)s AS last_day,
    'Infinity'::float AS verified,
    %(origin)s AS origin, 1 AS confidence,
    strpos(right(text, 300), '?') > 0 AS asks, FALSE AS observation, FALSE AS procedure, FALSE AS lesson,
    passage_key
FROM conversations_message WHERE row = ANY(%(rows)s::bigint[])"""
_CHUNKS = f"""
SELECT %(ref)s AS ref,
    uuid_hash_extended(id, 0) AS link,
    0 AS thread, 0 AS position, '' AS speaker,
    date_part('epoch', created_at) / 86400 AS said,
    %(first_day)s AS first_day, %(last_day)s AS last_day,
    'Infinity'::float AS verified,
    %(origin)s AS origin, 1 AS confidence,
    FALSE AS asks, FALSE AS observation, FALSE AS procedure, FALSE AS lesson,
    passage_key
FROM {CHUNKS} WHERE row = ANY(%(rows)s::bigint[])"""

# This has a row for each passage. Vectors and terms come as bytes, which numpy reads without parsing.
_PASSAGES = """
SELECT record.*, passage.id, passage.length, halfvec_send(passage.embedding) AS vector,
    coalesce((
        SELECT string_agg(int4send(hashtext(lexeme)) || int4send(cardinality(positions)), '')
        FROM unnest(passage.lexemes)
    ), '') AS terms
FROM (%(records)s) record
JOIN passages_passage passage ON passage.key = record.passage_key AND passage.space_id = %(space_id)s
ORDER BY record.ref, passage.position"""
_PASSAGE_COLUMNS = (*RECORD, "passage_key", "id", "length", "vector", "terms")
_VECTOR_HEADER = 2  # the length of pgvector's header, in half floats
_TERM_BYTES = 8  # a hash and a count


def load(refs: NDArray[np.int64], space: ActiveSpace) -> Corpus:
    """Returns a corpus of the records, in the order of their refs. A record without passages is left out."""
    selects = [
        _select(_MEMORIES, MEMORY, rows_of(MEMORY, refs), _ORIGIN_RANK),
        _select(_MESSAGES, MESSAGE, rows_of(MESSAGE, refs), _ORIGIN_RANK),
    ]
    chunk_rows = rows_of(CHUNK, refs)
    if chunk_rows != NO_ROWS:
        selects.append(_select(_CHUNKS, CHUNK, chunk_rows, Origin.EXTERNAL.rank))
    rows = sql(_PASSAGES, records=joined(" UNION ALL ", selects), space_id=space.id).fetch()
    values = zip(*rows, strict=True) if rows else [()] * len(_PASSAGE_COLUMNS)
    columns = dict(zip(_PASSAGE_COLUMNS, values, strict=True))

    speaker_hashes = {name: name_hash(first_word(name_key(name))) for name in set(columns["speaker"])}
    columns["speaker"] = tuple(speaker_hashes[name] for name in columns["speaker"])
    passage_refs = np.array(columns["ref"], np.int64)
    loaded_refs, first_passage, record_of_passage = np.unique(passage_refs, return_index=True, return_inverse=True)
    vectors = np.frombuffer(b"".join(columns["vector"]), ">f2").reshape(len(rows), _VECTOR_HEADER + space.dimensions)
    terms = np.frombuffer(b"".join(columns["terms"]), ">i4").reshape(-1, 2)
    terms_per_passage = np.array([len(packed) // _TERM_BYTES for packed in columns["terms"]], np.intp)
    return Corpus(
        records={name: np.array(columns[name], dtype)[first_passage] for name, dtype in RECORD.items()},
        passages={
            "parent": record_of_passage,
            "id": np.array(columns["id"], np.int64),
            "length": np.array(columns["length"], np.float32),
            "vector": vectors[:, _VECTOR_HEADER:].astype(np.float32),
        },
        terms={
            "parent": np.repeat(np.arange(len(rows)), terms_per_passage),
            "hash": terms[:, 0].astype(np.int32),
            "count": terms[:, 1].astype(np.float32),
        },
        names=_load_names(loaded_refs),
    )


def _select(template: str, ref_type: int, rows: str, origin: Sql | int) -> Sql:
    return sql(template, ref=ref_sql(ref_type), first_day=_FIRST_DAY, last_day=_LAST_DAY, origin=origin, rows=rows)


def _load_names(sorted_refs: NDArray[np.int64]) -> Columns:
    rows = sql(
        """SELECT %(ref)s AS ref, uuid_hash_extended(entity_id, 0) AS entity, alias, type, predicates
           FROM memories_naming WHERE memory_row = ANY(%(rows)s::bigint[])""",
        ref=ref_sql(MEMORY, column="memory_row"),
        rows=rows_of(MEMORY, sorted_refs),
    ).fetch()
    refs, entities, aliases, types, predicates = zip(*rows, strict=True) if rows else [()] * 5
    return {
        "parent": np.searchsorted(sorted_refs, np.array(refs, np.int64)),
        "entity": np.array(entities, np.int64),
        "alias": np.array([name_hash(alias) for alias in aliases], np.int64),
        "type": np.array([ENTITY_TYPES.index(type_) for type_ in types], np.int8),
        "role": np.array([_role(one) for one in predicates], np.int8),
    }


def _role(predicates: str) -> int:
    if "causes" in predicates.split():
        return CAUSAL
    return RELATED if predicates else NAMED
