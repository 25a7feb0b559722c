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
from keepwell.recall.search.pool import pool_for
from keepwell.recall.search.query import Search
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
_PARTS = {
    "deed": "bought sold repaired painted borrowed lost found ordered inspected donated designed cleaned rented moved",
    "quality": "red old small heavy wooden electric cheap antique blue broken folding Italian noisy spare glass",
    "thing": "bicycle piano laptop kettle sofa camera tent violin ladder printer kayak oven lamp drone wardrobe "
    "telescope scooter carpet aquarium guitar fridge desk mirror tractor router clock helmet suitcase",
    "place": "Lisbon Oslo Nairobi Lima Osaka Cork Tartu Ghent Quito Perth Hanoi Accra Turin Malmo Denver Pune "
    "Krakow Bergen Seville Halifax",
    "occasion": "wedding flood exams election strike festival funeral interview harvest marathon",
}


@dataclass(frozen=True)
class Step:
    memories: int
    p50_ms: float
    p95_ms: float
    exact: bool
    index_recall: float | None
    """The share of the exact ten nearest that the vector index finds."""


def _story(number: int) -> dict[str, str]:
    dice = random.Random(number)
    name = "".join(dice.choices(_SYLLABLES.split(), k=3)).title()
    return {"name": name} | {part: dice.choice(words.split()) for part, words in _PARTS.items()}


def _questions(count: int) -> list[str]:
    forms = (
        "Where was {name}'s {thing} {deed}?",
        "Who {deed} a {quality} {thing} in {place}?",
        "What did {name} do before the {occasion}?",
    )
    dice = random.Random(count)
    return [forms[at % len(forms)].format(**_story(dice.randrange(count))) for at in range(QUERIES)]


def fill(actor: Actor, user_id: str, count: int) -> Iterator[int]:
    """Brings the user up to `count` memories, yielding how many each batch added."""
    have = Memory.objects.filter(CURRENT, realm_id=actor.project_id, user_id=user_id).count()
    yield have
    for start in range(have, count, limits.BATCH):
        numbers = range(start, min(start + limits.BATCH, count))
        sentence = "{name} {deed} the {quality} {thing} in {place} before the {occasion} (note {number})."
        creating.remember(
            actor, [NewMemory(user_id=user_id, text=sentence.format(number=n, **_story(n))) for n in numbers]
        )
        yield len(numbers)
    approximate.ensure_index(actor.workspace_id)
    sql("ANALYZE memories_memory, passages_passage; SELECT").fetch()


def measure(actor: Actor, user_id: str, count: int) -> Step:
    asked = [Search(query=text, user_id=user_id, rerank=False) for text in _questions(count)]
    timings = search(actor, asked[0].model_copy(update={"explain": True})).explain
    exact = bool(timings and timings.exact)
    spent = sorted(_milliseconds(search, actor, one) for one in asked)
    recall = None if exact else _index_recall(actor, asked[:COMPARED])
    return Step(count, round(statistics.median(spent), 1), round(spent[len(spent) * 95 // 100], 1), exact, recall)


def _milliseconds(work: Callable[[Actor, Search], object], actor: Actor, asked: Search) -> float:
    started = time.perf_counter()
    work(actor, asked)
    return 1000 * (time.perf_counter() - started)


def _index_recall(actor: Actor, searches: Sequence[Search]) -> float:
    space = current_space()
    embedder = embedder_of(space)
    shares = []
    for asked in searches:
        pool = pool_for(actor, asked, Clocks())
        query = scale_of(embedder).aim(embedder.embed_query(asked.query))
        truth = sql(
            """SELECT ref FROM (SELECT %s, passage_key FROM %s) AS r (ref, owned)
               JOIN passages_passage ON key = owned AND space_id = %s ORDER BY (%s) + 0 LIMIT 10""",
            *(pool.memories.ref, pool.memories.where(), space.id, approximate.distance(space, query)),
        ).fetch()
        shares.append(np.isin([ref for (ref,) in truth], shortlist.nearest(pool, space, query, shortlist.EACH)).mean())
    return round(float(np.mean(shares)), 3)
