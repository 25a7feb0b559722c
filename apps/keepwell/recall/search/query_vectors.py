"""Embeds queries on other threads, and caches the vectors, since agents often ask the same thing again."""

from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import sha256

from keepwell.core.sql import Sql
from keepwell.recall.search.cache import Cache
from keepwell.recall.search.corpus import Scores
from keepwell.store.passages.scale import scale_of
from keepwell.store.passages.space import ActiveSpace, changed_model, embedder_of

_ENTRY_OVERHEAD_BYTES = 1_000

_threads = ThreadPoolExecutor(16, thread_name_prefix="query")
_recent = Cache[Scores](capacity=4 * 2**20, seconds=600)


def embedding(space: ActiveSpace, scope: Sql, query: str) -> Future[Scores]:
    # The scope is part of the key. Otherwise a fast reply would reveal what someone else has asked.
    key = (space, sha256(repr((scope, query)).encode()).digest())
    if (vector := _recent.get(key)) is None:
        return _threads.submit(_embed, key, space, query)
    cached = Future[Scores]()
    cached.set_result(vector)
    return cached


def _embed(key: tuple[object, ...], space: ActiveSpace, query: str) -> Scores:
    embedder = embedder_of(space)
    vector = embedder.embed_query(query)
    if len(vector) != space.dimensions:
        raise changed_model(space)
    calibrated = scale_of(embedder).normalise(vector)
    _recent.put(key, calibrated, calibrated.nbytes + _ENTRY_OVERHEAD_BYTES)
    return calibrated
