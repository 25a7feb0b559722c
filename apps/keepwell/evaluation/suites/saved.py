"""Cases that were saved from the playground. Each is one read of the project as it stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, Invalid, NotFound
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject, Scoped, parse
from keepwell.evaluation.models import Expectation, Run, SavedCase
from keepwell.evaluation.suites import history, phrases, sandbox
from keepwell.evaluation.suites.files import write_suite
from keepwell.evaluation.suites.reports import Fault, Outcome, Report
from keepwell.evaluation.suites.running import run_suites
from keepwell.evaluation.suites.shapes import Suite
from keepwell.recall.context.assembly import ContextRequest
from keepwell.recall.search.query import Search

SUITE = "Saved cases"
MAX_CASES = 100
"""A project keeps at most this many cases, since they all run within one request."""
_INCOMPLETE = "A record that the case quoted has been removed for good. Remove the case, or save it anew."


@dataclass(frozen=True)
class Quote:
    """A text, with the scope and the record that it comes from. Removing either of those removes the text too."""

    text: str
    scope: Scope
    memory_id: UUID | None = None
    message_id: int | None = None
    version_id: UUID | None = None


def cases(actor: Actor) -> QuerySet[SavedCase]:
    actor.require_whole_project("Using saved cases")
    expectations = Prefetch("expectations", Expectation.objects.order_by("id"))
    return SavedCase.objects.filter(realm_id=actor.project_id).order_by("created_at").prefetch_related(expectations)


def get_case(actor: Actor, case_id: UUID) -> SavedCase:
    case = cases(actor).filter(id=case_id).first()
    if case is None:
        raise NotFound("There is no such case.")
    return case


def require_scope(request: Search) -> None:
    if request.scope == Scope():
        raise Invalid("A case needs a user, an agent, a run or a level of sharing. Name one, and run the query again.")


@transaction.atomic
def save(actor: Actor, name: str, request: Search, *, must: Sequence[Quote], must_not: Sequence[Quote]) -> SavedCase:
    require_scope(request)
    if not must and not must_not:
        raise Invalid("Choose a result, or type a phrase, that must or must not come back.")
    limits.require_within(len(must) + len(must_not), phrases.MOST, field="case", unit="expectations")
    lock(f"saved cases {actor.project_id}")
    if cases(actor).filter(name=name).exists():
        raise Conflict("Another case has this name.")
    if cases(actor).count() >= MAX_CASES:
        raise Conflict(f"A project keeps {MAX_CASES} cases at most. Download them as a suite, and remove some.")
    case = SavedCase.objects.create(
        **scope_columns(actor.project_id, request.scope),
        name=name,
        step=_step(request),
        expected=len(must) + len(must_not),
    )
    Expectation.objects.bulk_create(
        Expectation(
            **scope_columns(actor.realm_of(quote.scope), quote.scope),
            case=case,
            wanted=wanted,
            text=quote.text[: limits.MEMORY_CHARACTERS],
            memory_id=quote.memory_id,
            message_id=quote.message_id,
            version_id=quote.version_id,
        )
        for wanted, quotes in ((True, must), (False, must_not))
        for quote in quotes
    )
    parse(Suite, _suite([case]))
    return case


def as_yaml(actor: Actor) -> str:
    found = _at_least_one(actor)
    if names := [repr(case.name) for case in found if not case.is_whole]:
        raise Conflict(f"A suite would leave out what these cases expected: {', '.join(names)}. {_INCOMPLETE}")
    return write_suite(_suite(found))


def run(actor: Actor) -> Run:
    """Runs and records the saved cases. One that lost an expectation is an error, since the rest of it might pass."""
    found = _at_least_one(actor)
    whole = [case for case in found if case.is_whole]
    errors = [_error(case) for case in found if not case.is_whole]
    if not whole:
        return history.record(actor, Report(started_at=timezone.now(), setting={}, cases=errors))
    report = _run_whole(actor, whole)
    report.cases += errors
    return history.record(actor, report)


def _run_whole(actor: Actor, found: Sequence[SavedCase]) -> Report:
    suite = parse(Suite, _suite(found))
    searches = {Meter.SEARCHES: len(found)}
    # The sandbox rolls metering back with everything else, so the searches are charged here.
    charges.require(actor, searches)
    report = run_suites([suite], sandbox.in_project(actor, [suite]))
    charges.charge(actor, searches)
    for case, outcome in zip(found, report.cases, strict=True):
        ids = {one.text: one.id for one in case.expectations.all()}
        for fault in outcome.faults:
            fault.case_id = case.id
            fault.expectation_id = ids[fault.pattern.all[0]] if fault.pattern else None
    return report


def _error(case: SavedCase) -> Outcome:
    fault = Fault(cause=_INCOMPLETE, scope=case.scope, case_id=case.id)
    return Outcome(suite=SUITE, name=case.name, stage=None, status="error", faults=[fault], seconds=0)


def _at_least_one(actor: Actor) -> list[SavedCase]:
    if found := list(cases(actor)):
        return found
    raise Invalid("There is no saved case. Save one from the playground.")


def _step(request: Search) -> JsonObject:
    given = request.model_dump(mode="json", exclude={*Scoped.model_fields, "explain"}, exclude_defaults=True)
    renamed = {"query": "context" if isinstance(request, ContextRequest) else "search", "asked_at": "at"}
    return {renamed.get(name, name): value for name, value in given.items()}


def _suite(found: Sequence[SavedCase]) -> JsonObject:
    return {"name": SUITE, "cases": list(map(_case, found))}


def _case(case: SavedCase) -> JsonObject:
    # A step starts with its verb, but jsonb does not keep the order of keys.
    step = dict(sorted(case.step.items(), key=lambda pair: pair[0] not in ("search", "context")))
    for one in case.expectations.all():
        step.setdefault("must" if one.wanted else "must_not", []).append(one.text)
    return {"name": case.name, **{name: id_ for name, id_ in vars(case.scope).items() if id_}, "steps": [step]}
