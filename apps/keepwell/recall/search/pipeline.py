"""A search: rank, read the best records, and log what was recalled."""

from uuid import UUID

from pydantic import BaseModel, Field

from keepwell.billing.metering import charges
from keepwell.core.actor import Actor
from keepwell.recall.search import log
from keepwell.recall.search.explain import explanation
from keepwell.recall.search.query import Search
from keepwell.recall.search.ranking import Ranking, Skipped, rank
from keepwell.recall.search.results import Result, read_results
from keepwell.store.memories.clocks import Clocks
from keepwell.workspaces.projects.settings import settings_of


class Timings(BaseModel):
    milliseconds: dict[str, float]
    """For each stage."""
    ranked: int
    candidates: int
    exact: bool
    """False if the scope was too large to scan, so that indexes made a shortlist."""


class Recall(BaseModel):
    recall_id: UUID
    results: list[Result]
    skipped: list[Skipped] = Field([], exclude_if=lambda skipped: not skipped)
    """Present if a stage failed, so that the results are poorer than usual."""
    explain: Timings | None = Field(None, exclude_if=lambda timings: timings is None)


def search(actor: Actor, asked: Search) -> Recall:
    settings = settings_of(actor)
    clocks = Clocks(asked.as_of, asked.known_at, settings.stale_after)
    with charges.one_search(actor):
        ranking = rank(actor, asked, clocks)
        results = best_results(actor, asked, clocks, ranking)
    noted = [log.of_result(*pair) for pair in results.items()]
    recall_id = log.record(actor, asked, clocks, noted, settings, degraded=bool(ranking.skipped), query=ranking.sketch)
    ranking.watch.lap("log")
    ranking.watch.report()
    return Recall(
        recall_id=recall_id,
        results=list(results.values()),
        skipped=ranking.skipped,
        explain=timings(ranking) if asked.explain else None,
    )


def best_results(actor: Actor, asked: Search, clocks: Clocks, ranking: Ranking) -> dict[int, Result]:
    """By their refs, best first."""
    scores = [score for score in ranking.scores[: asked.limit].tolist() if score >= asked.min_score]
    refs = ranking.field.corpus.records["ref"][ranking.records[: len(scores)]].tolist()
    found = read_results(actor, refs, clocks)
    for place, ref in enumerate(refs):
        if ref in found:
            found[ref].score = scores[place]
            if asked.explain:
                found[ref].explain = explanation(ranking, place)
    ranking.watch.lap("read")
    return {ref: found[ref] for ref in refs if ref in found}


def timings(ranking: Ranking) -> Timings:
    return Timings(
        milliseconds=ranking.watch.milliseconds,
        ranked=len(ranking.field.corpus),
        candidates=len(ranking.order),
        exact=ranking.field.stands_for is None,
    )
