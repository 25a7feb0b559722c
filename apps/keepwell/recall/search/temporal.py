"""Scores records by the dates that the query asks about.

The best records within those dates are seeds, and activation spreads from them to related records within the dates.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np

from keepwell.recall.search.corpus import NO_INDEX, Corpus, Mask, Scores, group_max, top

TOLD_WITHIN_DAYS = 10
"""People tell of a thing for some days after it happened."""
SEEDS = 5
HOPS = 2
DECAY = 0.6
MAX_DEGREE = 20
"""An entity that is named more often than this is a hub, and passes no activation on."""

_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class TemporalScores:
    speaks_of: Scores
    """How closely the dates in the record's text match the query's."""
    said_in: Scores
    """This is 1 if the record was said within the query's dates, and fades over the days after them."""
    activation: Scores


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def score(corpus: Corpus, days: tuple[date, date] | None, relevance: Scores) -> TemporalScores:
    if days is None:
        zeros = np.zeros(len(corpus), np.float32)
        return TemporalScores(zeros, zeros, zeros)
    first, last = map(day_number, days)
    starts = corpus.records["first_day"]
    ends = corpus.records["last_day"]
    said = np.floor(corpus.records["said"])
    # "Last year" overlaps any day of it, and says little about which.
    precision = np.minimum((last - first + 8) / (ends - starts + 1), 1)
    overlaps = (starts <= last + 1) & (ends >= first - 1)
    speaks_of = group_max(corpus.anchor, np.where(overlaps, precision, 0).astype(np.float32))
    said_in = np.where(said >= first - 1, np.clip(1 - (said - last) / TOLD_WITHIN_DAYS, 0, 1), 0).astype(np.float32)
    fit = np.maximum(speaks_of, said_in)
    return TemporalScores(speaks_of, said_in, _spread_activation(corpus, fit > 0, relevance + 2 * fit))


def _spread_activation(corpus: Corpus, within: Mask, strength: Scores) -> Scores:
    """Spreads breadth first: to a record's group, to the turns beside it, and to memories that share an entity."""
    activation = np.zeros(len(corpus), np.float32)
    seeds = top(strength, within, SEEDS)
    if len(seeds):
        activation[seeds] = np.exp((strength[seeds] - strength[seeds[0]]) / 2)
    not_hub = corpus.degree[corpus.entity] <= MAX_DEGREE
    memory = corpus.names["parent"][not_hub]
    entity = corpus.entity[not_hub]
    for _ in range(HOPS):
        activation = group_max(corpus.anchor, activation)
        reached = np.zeros(len(corpus), np.float32)
        of_entity = np.zeros(len(corpus.degree), np.float32)
        np.maximum.at(of_entity, entity, activation[memory])
        np.maximum.at(reached, memory, of_entity[entity])
        for step in (-1, 1):
            neighbour = corpus.neighbours[step]
            reached = np.maximum(reached, np.where(neighbour == NO_INDEX, 0, activation[neighbour]))
        activation = np.maximum(activation, DECAY * reached * within)
    return activation


def month_tokens(corpus: Corpus, days: tuple[date, date] | None) -> list[Mask]:
    """Marks, for the lexical strategy, the records that speak of the query's month, if it asks about one month."""
    if days is None or (days[0].year, days[0].month) != (days[1].year, days[1].month):
        return []
    first = day_number(days[0].replace(day=1))
    return [(corpus.records["first_day"] >= first) & (corpus.records["last_day"] <= first + 31)]
