"""Scores records by how near they lie to the query's entities and best matches, with Forward Push.

The graph has two kinds of node, memories and entities. A meta-path says where the mass starts and which part an entity
must play in a memory for the mass to pass. Each path gives a ranking, and the rankings are fused.
"""

from dataclasses import dataclass

import numpy as np

from keepwell.recall.corpus import CAUSAL, NAMED, RELATED, Corpus, Indexes, Mask, Scores, name_hash, top
from keepwell.recall.question import Question

KEPT = 0.5
"""The share of its mass that a memory keeps; it passes the rest on."""
THRESHOLD = 1e-4
"""A node pushes only while it holds this much for each of its edges, which bounds the work and stops at hubs."""
ROUNDS = 3
SEEDS = 6
DAMPING = 10
RANKED = 50


@dataclass(frozen=True)
class MetaPath:
    from_query: bool
    """Whether it starts at the entities that the query names, or else at those of the best matches."""
    least_part: int
    cue: str | None = None


META_PATHS = {
    "query_mentions": MetaPath(True, NAMED),
    "query_relations": MetaPath(True, RELATED),
    "seed_mentions": MetaPath(False, NAMED),
    "seed_causes": MetaPath(False, CAUSAL, cue="cause"),
}


def named_in(corpus: Corpus, question: Question) -> Indexes:
    """The entities that the query names."""
    aliases = np.array([name_hash(phrase) for phrase in question.phrases], np.int64)
    return np.unique(corpus.entity[np.isin(corpus.names["alias"], aliases)])


def naming(corpus: Corpus, entity: int) -> Mask:
    marked = np.zeros(len(corpus), np.bool_)
    marked[corpus.names["of"][corpus.entity == entity]] = True
    return marked


def nearness(corpus: Corpus, question: Question, entities: Indexes, relevance: Scores) -> Scores:
    """From 0 to 1. `relevance` picks the seeds, and steers mass towards the memories that bear on the query."""
    fused = np.zeros(len(corpus), np.float32)
    if not len(corpus.entity):
        return fused
    pull = np.exp(np.minimum(relevance - relevance.max(), 0) / 2)
    from_query = np.zeros(len(corpus.degree))
    from_query[entities] = 1 / np.sqrt(corpus.degree[entities])
    seeded = np.zeros(len(corpus))
    seeds = top(relevance, corpus.is_memory, SEEDS)
    seeded[seeds] = pull[seeds]
    from_seeds = np.bincount(corpus.entity, seeded[corpus.names["of"]]) / np.sqrt(corpus.degree)
    for path in META_PATHS.values():
        start = from_query if path.from_query else from_seeds
        if start.any() and (path.cue is None or path.cue in question.cues):
            mass = push(corpus, start / start.sum(), corpus.names["part"] >= path.least_part, pull)
            ranked = top(mass, mass > 0, RANKED)
            fused[ranked] += DAMPING / (DAMPING + np.arange(len(ranked))) / len(META_PATHS)
    return fused


def push(corpus: Corpus, residue: Scores, passable: Mask, pull: Scores) -> Scores:
    """The mass that settles on each record, starting from the entities' `residue`."""
    memory, entity, entities = corpus.names["of"][passable], corpus.entity[passable], len(corpus.degree)
    inward = pull[memory] / np.bincount(entity, pull[memory], entities)[entity]
    # Rare entities take more of what a memory passes on than hubs do.
    outward = 1 / corpus.degree[entity]
    outward = outward / np.bincount(memory, outward, len(corpus))[memory]
    settled = np.zeros(len(corpus))
    for _ in range(ROUNDS):
        pushing = np.where(residue >= THRESHOLD * corpus.degree, residue, 0)
        if not pushing.any():
            break
        arrived = np.bincount(memory, pushing[entity] * inward, len(corpus))
        settled += KEPT * arrived
        residue = residue - pushing + np.bincount(entity, (1 - KEPT) * arrived[memory] * outward, entities)
    return settled.astype(np.float32)
