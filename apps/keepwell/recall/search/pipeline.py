"""Runs a search: ranks the records, reads the best of them, and logs what was returned."""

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
    """The time that each stage took."""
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


def search(actor: Actor, request: Search) -> Recall:
    settings = settings_of(actor)
    clocks = Clocks(request.as_of, request.known_at, settings.stale_after)
    with charges.one_search(actor):
        ranking = rank(actor, request, clocks)
        results = best_results(actor, request, clocks, ranking)
    logged = [log.of_result(ref, result) for ref, result in results.items()]
    recall_id = log.record(
        actor, request, clocks, logged, settings, degraded=bool(ranking.skipped), query=ranking.sketch
    )
    ranking.stopwatch.lap("log")
    ranking.stopwatch.report()
    return Recall(
        recall_id=recall_id,
        results=list(results.values()),
        skipped=ranking.skipped,
        explain=timings(ranking) if request.explain else None,
    )


def best_results(actor: Actor, request: Search, clocks: Clocks, ranking: Ranking) -> dict[int, Result]:
    """Reads the results that pass `limit` and `min_score`. They are keyed by ref, best first."""
    scores = [score for score in ranking.scores[: request.limit].tolist() if score >= request.min_score]
    refs = ranking.refs[: len(scores)].tolist()
    found = read_results(actor, refs, clocks)
    for position, ref in enumerate(refs):
        if ref in found:
            found[ref].score = scores[position]
            if request.explain:
                found[ref].explain = explanation(ranking, position)
    ranking.stopwatch.lap("read")
    return {ref: found[ref] for ref in refs if ref in found}


def timings(ranking: Ranking) -> Timings:
    return Timings(
        milliseconds=ranking.stopwatch.milliseconds,
        ranked=len(ranking.search_set.corpus),
        candidates=len(ranking.order),
        exact=ranking.search_set.sample_weights is None,
    )
