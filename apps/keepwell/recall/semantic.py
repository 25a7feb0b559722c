"""Finds records by meaning."""

from keepwell.core.sql import sql
from keepwell.inference.embedder import get_embedder
from keepwell.passages.index import vector_literal
from keepwell.recall.pool import Hit, Pool, Ref


def nearest(pool: Pool, query: str, *, limit: int) -> list[Hit]:
    rows = sql(
        """SELECT * FROM (
               SELECT DISTINCT ON (r.type, r.row) r.type, r.row, p.id, p.embedding <#> %s::halfvec AS distance
               FROM %s ORDER BY r.type, r.row, distance
           ) best ORDER BY distance, id LIMIT %s""",
        vector_literal(get_embedder().embed_query(query)),
        pool.passages,
        limit,
    ).fetch()
    return [Hit(Ref(type_, row), passage_id, -distance) for type_, row, passage_id, distance in rows]
