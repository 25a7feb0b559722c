"""A project's recorded runs."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.core.rows import scope_columns
from keepwell.evaluation.models import Expectation, Failure, Run, SavedCase
from keepwell.evaluation.suites.reports import UNSTAGED, Report

KEPT = 500


def runs(actor: Actor) -> QuerySet[Run]:
    actor.require_whole_project("Reading evaluations")
    return Run.objects.filter(project_id=actor.project_id)


def get_run(actor: Actor, run_id: UUID) -> Run:
    run = runs(actor).filter(id=run_id).first()
    if run is None:
        raise NotFound("There is no such run.")
    return run


@transaction.atomic
def record(actor: Actor, report: Report) -> Run:
    """Stores a run and drops the oldest. The texts that came back are not kept, since they could be any user's."""
    Run.objects.filter(
        id__in=list(runs(actor).order_by("-created_at").values_list("id", flat=True)[KEPT - 1 :])
    ).delete()
    run = Run.objects.create(
        project_id=actor.project_id,
        suite=", ".join(dict.fromkeys(case.suite for case in report.cases)),
        **report.overall.model_dump(),
        **report.model_dump(include={"stages", "setting"}),
    )
    # A case or an expectation may have been erased while the cases ran, and its failure must then not be stored.
    faults = [fault for case in report.cases for fault in case.faults]
    expectations_left = _locked(Expectation.objects.filter(id__in=[fault.expectation_id for fault in faults]))
    cases_left = _locked(SavedCase.objects.filter(id__in=[fault.case_id for fault in faults]))
    Failure.objects.bulk_create(
        Failure(
            **scope_columns(actor.project_id, fault.scope),
            of=run,
            case_id=fault.case_id,
            expectation_id=fault.expectation_id,
            name=case.name,
            stage=case.stage or UNSTAGED,
            cause=fault.cause,
        )
        for case in report.cases
        for fault in case.faults
        if fault.expectation_id in expectations_left and fault.case_id in cases_left
    )
    return run


def _locked(rows: QuerySet[Expectation] | QuerySet[SavedCase]) -> set[object]:
    """Locks the rows and returns their ids. None is included, for the faults of cases that are not saved."""
    return {None, *rows.order_by("id").select_for_update().values_list("id", flat=True)}
