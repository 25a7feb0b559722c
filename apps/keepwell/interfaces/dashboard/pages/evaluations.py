"""Evaluations: recorded runs with their trend, and the saved cases."""

from datetime import date
from io import BytesIO
from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse

from keepwell.core.actor import Role
from keepwell.core.files import download
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged
from keepwell.evaluation.models import Run
from keepwell.evaluation.suites import history, saved
from keepwell.evaluation.suites.reports import Score
from keepwell.interfaces.dashboard import charts
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit

_TRENDS = 4
_TREND_RUNS = 30


@page("evaluations", Role.ADMIN)
def evaluations(visit: Visit, query: Paged) -> Render:
    runs = history.runs(visit.actor)
    return Render("evaluations/runs.html", {"page": paginate(runs, NEWEST_FIRST, query), "trends": _trends(runs)})


@page("evaluations/runs/<uuid:run_id>", Role.ADMIN)
def evaluation_run(visit: Visit, run_id: UUID, query: Paged) -> Render:
    run = history.get_run(visit.actor, run_id)
    stages = {stage: Score(**score) for stage, score in sorted(run.stages.items())}
    return Render(
        "evaluations/run.html", {"run": run, "stages": stages, "page": paginate(run.failures.all(), ["id"], query)}
    )


@page("evaluations/cases", Role.ADMIN)
def saved_cases(visit: Visit) -> Render:
    return Render("evaluations/cases.html", {"cases": list(saved.cases(visit.actor))})


@page("evaluations/cases/download", Role.ADMIN)
def download_cases(visit: Visit) -> FileResponse:
    return download("saved-cases.yaml", BytesIO(saved.as_yaml(visit.actor).encode()))


@action("evaluations/cases/run", Role.ADMIN)
def run_saved_cases(visit: Visit) -> Done:
    return Done(to=visit.url("evaluation_run", saved.run(visit.actor).id))


@action("evaluations/cases/<uuid:case_id>/remove", Role.ADMIN)
def remove_case(visit: Visit, case_id: UUID) -> Done:
    case = saved.get_case(visit.actor, case_id)
    visit.confirm(f"Remove “{case.name}”?", "Earlier runs keep their rates, and no longer name it.", button="Remove")
    case.delete()
    return Done("The case is removed.", visit.url("saved_cases"))


def _trends(runs: QuerySet[Run]) -> list[charts.Chart]:
    """Returns a chart for each of the suites that ran last, since pass rates of different suites do not compare."""
    by_suite: dict[str, list[Run]] = {}
    for run in runs.order_by(*NEWEST_FIRST).defer("stages", "setting"):
        by_suite.setdefault(run.suite, []).append(run)
    return [_trend(suite, suite_runs[:_TREND_RUNS][::-1]) for suite, suite_runs in list(by_suite.items())[:_TRENDS]]


def _trend(suite: str, runs: list[Run]) -> charts.Chart:
    one_day = runs[0].created_at.date() == runs[-1].created_at.date()
    steps: list[date] = [run.created_at if one_day else run.created_at.date() for run in runs]
    return charts.lines(suite, steps, {"Passed": [run.percent for run in runs]}, unit="%")
