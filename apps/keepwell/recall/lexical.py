"""Finds records by their words, with BM25. Word frequencies are those of what the caller may see."""

from keepwell.core.sql import sql
from keepwell.passages import terms
from keepwell.recall.pool import Hit, Pool, Ref

SATURATION = 1.2
LENGTH_WEIGHT = 0.75

_BM25 = f"""
WITH asked AS (SELECT tsvector_to_array(to_tsvector('{terms.LANGUAGE}', %s)) AS lexemes),
visible AS MATERIALIZED (
    SELECT r.type, r.row, p.id, p.length,
           ts_filter(setweight(p.lexemes, 'A', (SELECT lexemes FROM asked)), '{{a}}') AS matched
    FROM %s
),
totals AS (SELECT count(*)::float AS passages, greatest(avg(length), 1)::float AS length FROM visible),
found AS (
    SELECT type, row, id, length, cardinality(m.positions) AS tf, count(*) OVER (PARTITION BY m.lexeme) AS df
    FROM visible, unnest(matched) m WHERE length(matched) > 0
),
scored AS (
    SELECT DISTINCT ON (type, row) type, row, id, sum(
        ln(1 + (t.passages - df + 0.5) / (df + 0.5)) * tf * {SATURATION + 1}
        / (tf + {SATURATION} * ({1 - LENGTH_WEIGHT} + {LENGTH_WEIGHT} * f.length / t.length))
    ) AS score
    FROM found f, totals t GROUP BY type, row, id ORDER BY type, row, score DESC
)
SELECT * FROM scored ORDER BY score DESC, id LIMIT %s"""


def matching(pool: Pool, query: str, *, limit: int) -> list[Hit]:
    rows = sql(_BM25, " ".join(terms.query_words(query)), pool.passages, limit).fetch()
    return [Hit(Ref(type_, row), passage_id, score) for type_, row, passage_id, score in rows]
