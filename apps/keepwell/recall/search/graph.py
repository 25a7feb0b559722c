"""Scores records by how near they lie to the query's entities and best matches, with Forward Push.

The graph has two kinds of node, memories and entities. A meta-path says where the mass starts and which role an entity
must have in a memory for the mass to pass. Each path gives a ranking. Their reciprocal ranks are summed to
gather candidates, and weighted one by one in the rescoring.
"""

from dataclasses import dataclass

import numpy as np

from keepwell.recall.search.corpus import (
    CAUSAL,
    ENTITY_TYPES,
    NAMED,
    RELATED,
    Corpus,
    Indexes,
    Mask,
    Scores,
    group_max,
    name_hash,
    top,
)
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet

RETAINED_SHARE = 0.5
"""The share of its mass that a memory keeps; it passes the rest on."""
THRESHOLD = 1e-4
"""A node pushes only while it holds this much for each of its edges, which bounds the work and stops at hubs."""
ROUNDS = 3
SEEDS = 6
DAMPING = 20
RANKED_PER_PATH = 50


@dataclass(frozen=True)
class MetaPath:
    from_query: bool
    """Whether it starts at the entities that the query names, or else at those of the best matches."""
    min_role: int
    cue: str | None = None
    """If this is set, the path is followed only for a query that has this cue."""
    to_answer: bool = False
    """Whether it must end in an entity of the type that the query asks for."""


META_PATHS = {
    "query_relations": MetaPath(from_query=True, min_role=RELATED),
    "query_answers": MetaPath(from_query=True, min_role=NAMED, to_answer=True),
    "seed_relations": MetaPath(from_query=False, min_role=RELATED),
    "seed_causes": MetaPath(from_query=False, min_role=CAUSAL, cue="cause"),
}


def entities_named_in(corpus: Corpus, question: Question) -> Indexes:
    """Returns the numbers of the entities that the query names."""
    aliases = np.array([name_hash(phrase) for phrase in question.phrases], np.int64)
    return np.unique(corpus.entity[np.isin(corpus.names["alias"], aliases)])


def records_naming(corpus: Corpus, entity: int) -> Mask:
    marked = np.zeros(len(corpus), np.bool_)
    marked[corpus.names["parent"][corpus.entity == entity]] = True
    return marked


def nearness(search_set: SearchSet, question: Question, entities: Indexes, relevance: Scores) -> dict[str, Scores]:
    """Returns each path's reciprocal ranks. `relevance` picks the seeds, and steers mass towards relevant records."""
    corpus = search_set.corpus
    ranks = {name: np.zeros(len(corpus), np.float32) for name in META_PATHS}
    if not len(corpus.entity):
        return ranks
    in_wanted_group = group_max(corpus.anchor, search_set.wanted) > 0
    attraction = np.exp(np.minimum(relevance - relevance.max(), 0) / 2)
    from_query = np.zeros(len(corpus.degree))
    from_query[entities] = 1 / np.sqrt(corpus.degree[entities])
    seeded = np.zeros(len(corpus))
    seeds = top(relevance, corpus.is_memory & (relevance > 0), SEEDS)
    seeded[seeds] = attraction[seeds]
    from_seeds = np.bincount(corpus.entity, seeded[corpus.names["parent"]]) / np.sqrt(corpus.degree)
    for name, path in META_PATHS.items():
        start = from_query if path.from_query else from_seeds
        passable = corpus.names["role"] >= path.min_role
        if path.to_answer:
            passable = _naming_an_answer(corpus, question, entities)[corpus.names["parent"]]
        if start.any() and passable.any() and (path.cue is None or path.cue in question.cues):
            mass = push(corpus, start / start.sum(), passable, attraction)
            ranked = top(mass, in_wanted_group & (mass > 0), RANKED_PER_PATH)
            ranks[name][ranked] = DAMPING / (DAMPING + np.arange(len(ranked)))
    return ranks


def _naming_an_answer(corpus: Corpus, question: Question, entities: Indexes) -> Mask:
    """Marks the memories that name an entity of the type that the query asks for, other than the query's own."""
    asked_types = np.array([name in question.cues for name in ENTITY_TYPES])
    of_asked_type = asked_types[corpus.names["type"]]
    marked = np.zeros(len(corpus), np.bool_)
    marked[corpus.names["parent"][of_asked_type][~np.isin(corpus.entity[of_asked_type], entities)]] = True
    return marked


def push(corpus: Corpus, residue: Scores, passable: Mask, attraction: Scores) -> Scores:
    """Returns the mass that settles on each record. `residue` is the mass that each entity starts with."""
    memory = corpus.names["parent"][passable]
    entity = corpus.entity[passable]
    entities = len(corpus.degree)
    inward = attraction[memory] / np.bincount(entity, attraction[memory], entities)[entity]
    # Rare entities take more of what a memory passes on than hubs do.
    outward = 1 / corpus.degree[entity]
    outward = outward / np.bincount(memory, outward, len(corpus))[memory]
    settled = np.zeros(len(corpus))
    for _ in range(ROUNDS):
        pushing = np.where(residue >= THRESHOLD * corpus.degree, residue, 0)
        if not pushing.any():
            break
        arrived = np.bincount(memory, pushing[entity] * inward, len(corpus))
        settled += RETAINED_SHARE * arrived
        residue = residue - pushing + np.bincount(entity, (1 - RETAINED_SHARE) * arrived[memory] * outward, entities)
    return settled.astype(np.float32)
