"""Scores records by the query's dates: the range picks seeds, and activation spreads from them within it."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from keepwell.recall.search.corpus import NOWHERE, Corpus, Mask, Scores, best_by, top

TOLD_WITHIN = 10
"""People tell of a thing for some days after it happened."""
SEEDS = 5
HOPS = 2
DECAY = 0.6
HUB = 20

_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Timing:
    speaks_of: Scores
    """How closely the dates in its text match the query's."""
    said_in: Scores
    """1 if it was said within the range, and fading over the days after."""
    activation: Scores


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def timing(corpus: Corpus, days: tuple[date, date] | None, relevance: Scores) -> Timing:
    if days is None:
        return Timing(*[np.zeros(len(corpus), np.float32)] * 3)
    first, last = map(day_number, days)
    starts = corpus.records["first_day"]
    ends = corpus.records["last_day"]
    said = np.floor(corpus.records["said"])
    # "Last year" overlaps any day of it, and says little about which.
    precision = np.minimum((last - first + 8) / (ends - starts + 1), 1)
    speaks_of = best_by(
        corpus.anchor, np.where((starts <= last + 1) & (ends >= first - 1), precision, 0).astype(np.float32)
    )
    said_in = np.where(said >= first - 1, np.clip(1 - (said - last) / TOLD_WITHIN, 0, 1), 0).astype(np.float32)
    fit = np.maximum(speaks_of, said_in)
    return Timing(speaks_of, said_in, _spread(corpus, fit > 0, relevance + 2 * fit))


def _spread(corpus: Corpus, within: Mask, strength: Scores) -> Scores:
    """Breadth first, to the same message, the turns beside it, and memories that share an entity."""
    activation = np.zeros(len(corpus), np.float32)
    seeds = top(strength, within, SEEDS)
    if len(seeds):
        activation[seeds] = np.exp((strength[seeds] - strength[seeds[0]]) / 2)
    telling = corpus.degree[corpus.entity] <= HUB
    memory = corpus.names["of"][telling]
    entity = corpus.entity[telling]
    for _ in range(HOPS):
        activation = best_by(corpus.anchor, activation)
        reached = np.zeros(len(corpus), np.float32)
        of_entity = np.zeros(len(corpus.degree), np.float32)
        np.maximum.at(of_entity, entity, activation[memory])
        np.maximum.at(reached, memory, of_entity[entity])
        for step in (-1, 1):
            beside = corpus.neighbours[step]
            reached = np.maximum(reached, np.where(beside == NOWHERE, 0, activation[beside]))
        activation = np.maximum(activation, DECAY * reached * within)
    return activation


def month_tokens(corpus: Corpus, days: tuple[date, date] | None) -> list[Mask]:
    """For the lexical index: the records that speak of the query's month, if it asks about one."""
    if days is None or (days[0].year, days[0].month) != (days[1].year, days[1].month):
        return []
    first = day_number(days[0].replace(day=1))
    return [(corpus.records["first_day"] >= first) & (corpus.records["last_day"] <= first + 31)]
