"""Embeds queries on other threads, and remembers a scope's latest, since agents often ask the same thing again."""

from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import sha256

from keepwell.core.sql import Sql
from keepwell.recall.search.cache import Cache
from keepwell.recall.search.corpus import Scores
from keepwell.store.passages.scale import scale_of
from keepwell.store.passages.space import ActiveSpace, changed_model, embedder_of

_OVERHEAD = 1_000

_threads = ThreadPoolExecutor(16, thread_name_prefix="query")
_recent = Cache[Scores](capacity=4 * 2**20, seconds=600)


def embedding(space: ActiveSpace, scope: Sql, query: str) -> Future[Scores]:
    # With the scope in the key, a quick answer tells nobody what another has asked.
    key = (space, sha256(repr((scope, query)).encode()).digest())
    if (vector := _recent.get(key)) is None:
        return _threads.submit(_embed, key, space, query)
    known = Future[Scores]()
    known.set_result(vector)
    return known


def _embed(key: tuple[object, ...], space: ActiveSpace, query: str) -> Scores:
    embedder = embedder_of(space)
    vector = embedder.embed_query(query)
    if len(vector) != space.dimensions:
        raise changed_model(space)
    aimed = scale_of(embedder).aim(vector)
    _recent.put(key, aimed, aimed.nbytes + _OVERHEAD)
    return aimed
