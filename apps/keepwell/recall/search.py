"""A query's way to ranked results."""

from uuid import UUID, uuid4

from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.memories.clocks import clocks_for
from keepwell.recall import lexical, semantic
from keepwell.recall.fusion import fuse
from keepwell.recall.pool import pool_for
from keepwell.recall.query import Search
from keepwell.recall.rerank import rerank
from keepwell.recall.results import Result, results_for

CANDIDATES = 100
# Stale memories sink once their rows are read, so a few more than asked for are read.
SPARE = 10


class Recall(BaseModel):
    recall_id: UUID
    results: list[Result]


def search(actor: Actor, asked: Search) -> Recall:
    clocks = clocks_for(actor, asked)
    pool = pool_for(actor, asked, clocks)
    depth = max(CANDIDATES, asked.limit)
    candidates = fuse(
        {
            "semantic": semantic.nearest(pool, asked.query, limit=depth),
            "lexical": lexical.matching(pool, asked.query, limit=depth),
        }
    )
    if asked.rerank:
        candidates = rerank(asked.query, candidates)
    results = results_for(actor, candidates[: asked.limit + SPARE], clocks, explain=asked.explain)
    return Recall(recall_id=uuid4(), results=[one for one in results if one.score >= asked.min_score][: asked.limit])
