"""Measures how search time grows with a scope, on made-up memories."""

import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.sql import sql
from keepwell.recall.search import shortlist
from keepwell.recall.search.pipeline import search
from keepwell.recall.search.query import Search
from keepwell.recall.search.visible_records import records_visible_to
from keepwell.store.actions import creating
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories.clocks import Clocks
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.passages import approximate
from keepwell.store.passages.scale import scale_of
from keepwell.store.passages.space import current_space, embedder_of

QUERIES = 200
COMPARED = 50

_SYLLABLES = "ba de fi go hu ka le mi no pu ra se ti vo wu ya zel mar ton ric"
_WORDS = {
    "deed": "bought sold repaired painted borrowed lost found ordered inspected donated designed cleaned rented moved",
    "quality": "red old small heavy wooden electric cheap antique blue broken folding Italian noisy spare glass",
    "thing": "bicycle piano laptop kettle sofa camera tent violin ladder printer kayak oven lamp drone wardrobe "
    "telescope scooter carpet aquarium guitar fridge desk mirror tractor router clock helmet suitcase",
    "place": "Lisbon Oslo Nairobi Lima Osaka Cork Tartu Ghent Quito Perth Hanoi Accra Turin Malmo Denver Pune "
    "Krakow Bergen Seville Halifax",
    "occasion": "wedding flood exams election strike festival funeral interview harvest marathon",
}


@dataclass(frozen=True)
class Measurement:
    memories: int
    p50_ms: float
    p95_ms: float
    exact: bool
    index_recall: float | None
    """The share of the exact ten nearest that the vector index finds."""


def _random_words(number: int) -> dict[str, str]:
    rng = random.Random(number)
    name = "".join(rng.choices(_SYLLABLES.split(), k=3)).title()
    return {"name": name} | {part: rng.choice(words.split()) for part, words in _WORDS.items()}


def _questions(count: int) -> list[str]:
    forms = (
        "Where was {name}'s {thing} {deed}?",
        "Who {deed} a {quality} {thing} in {place}?",
        "What did {name} do before the {occasion}?",
    )
    rng = random.Random(count)
    return [forms[index % len(forms)].format(**_random_words(rng.randrange(count))) for index in range(QUERIES)]


def fill(actor: Actor, user_id: str, count: int) -> Iterator[int]:
    """Brings the user up to `count` memories. It yields the number already there, and then each batch's size."""
    existing = Memory.objects.filter(CURRENT, realm_id=actor.project_id, user_id=user_id).count()
    yield existing
    for start in range(existing, count, limits.BATCH):
        numbers = range(start, min(start + limits.BATCH, count))
        sentence = "{name} {deed} the {quality} {thing} in {place} before the {occasion} (note {number})."
        creating.remember(
            actor, [NewMemory(user_id=user_id, text=sentence.format(number=n, **_random_words(n))) for n in numbers]
        )
        yield len(numbers)
    approximate.ensure_index(actor.workspace_id)
    sql("ANALYZE memories_memory, passages_passage; SELECT").fetch()


def measure(actor: Actor, user_id: str, count: int) -> Measurement:
    requests = [Search(query=text, user_id=user_id, rerank=False) for text in _questions(count)]
    timings = search(actor, requests[0].model_copy(update={"explain": True})).explain
    exact = bool(timings and timings.exact)
    latencies = sorted(_milliseconds(search, actor, request) for request in requests)
    recall = None if exact else _index_recall(actor, requests[:COMPARED])
    return Measurement(
        count, round(statistics.median(latencies), 1), round(latencies[len(latencies) * 95 // 100], 1), exact, recall
    )


def _milliseconds(work: Callable[[Actor, Search], object], actor: Actor, request: Search) -> float:
    started = time.perf_counter()
    work(actor, request)
    return 1000 * (time.perf_counter() - started)


def _index_recall(actor: Actor, searches: Sequence[Search]) -> float:
    space = current_space()
    embedder = embedder_of(space)
    recalls = []
    for request in searches:
        pool = records_visible_to(actor, request, Clocks())
        query = scale_of(embedder).normalise(embedder.embed_query(request.query))
        # Adding 0 keeps the planner from using the vector index, so the order is exact.
        exact = sql(
            """SELECT ref FROM (SELECT %(ref)s AS ref, passage_key AS wanted_key FROM %(memories)s) AS candidates
               JOIN passages_passage ON key = wanted_key AND space_id = %(space_id)s
               ORDER BY (%(distance)s) + 0 LIMIT 10""",
            ref=pool.memories.ref,
            memories=pool.memories.where(),
            space_id=space.id,
            distance=approximate.distance(space, query),
        ).fetch()
        recalls.append(np.isin([ref for (ref,) in exact], shortlist.nearest(pool, space, query, shortlist.EACH)).mean())
    return round(float(np.mean(recalls)), 3)
