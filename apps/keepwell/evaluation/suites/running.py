"""Runs suites, a case at a time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.utils import timezone

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, Forbidden, Invalid, NotFound, Unprocessable
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject, Scoped
from keepwell.evaluation.suites import steps
from keepwell.evaluation.suites.checks import check
from keepwell.evaluation.suites.reports import Fault, Outcome, Report, Status
from keepwell.evaluation.suites.sandbox import Sandbox
from keepwell.evaluation.suites.shapes import Case, Suite
from keepwell.evaluation.suites.writes import run_write
from keepwell.store.memories.models import Memory
from keepwell.store.passages.space import current_space
from keepwell.workspaces.projects.llm import show_llm

DEFAULT_USER = "user"


def run_suites(suites: Sequence[Suite], sandbox: Sandbox, *, advance: Callable[[], None] = lambda: None) -> Report:
    """Runs every case. It raises if a model or the database is unavailable, since that is no case's failure."""
    started_at = timezone.now()
    outcomes = []
    with sandbox.case() as owner:
        llm = show_llm(owner)
        extractor = {"project": llm.model, "server": llm.server_model}.get(llm.source) or "local"
        setting = {"embedder": current_space().name, "extractor": extractor}
    if labels := sorted({suite.labels for suite in suites if suite.labels}):
        setting["labels"] = ", ".join(labels)
    for suite in suites:
        for case in suite.cases:
            began = time.monotonic()
            with sandbox.case() as owner:
                status, faults = _CaseRun(sandbox, {None: owner}).run(case)
            named = {"suite": suite.name, "name": case.name, "stage": case.stage or suite.stage}
            outcomes.append(Outcome(**named, status=status, faults=faults, seconds=round(time.monotonic() - began, 3)))
            advance()
    return Report(started_at=started_at, setting=setting, cases=outcomes)


@dataclass
class _CaseRun:
    """The state of one case while its steps run."""

    sandbox: Sandbox
    owners: dict[str | None, Actor]
    """The owner of each project, by the name that the steps give it. The case's own project is under None."""
    written: set[str] = field(default_factory=set)
    moments: list[JsonObject] = field(default_factory=list)

    def run(self, case: Case) -> tuple[Status, list[Fault]]:
        faults: list[Fault] = []
        for number, given in enumerate(case.steps, 1):
            step = _scoped(given, case)
            stopped = False
            try:
                found = self._run_step(step)
            except (Invalid, Forbidden, NotFound, Conflict, Unprocessable) as error:
                found = [Fault(cause=error.detail)]
                stopped = True
            where = f"Step {number}, {step.verb}: "
            faults += [one.model_copy(update={"cause": where + one.cause, "scope": step.scope}) for one in found]
            if stopped:
                return "error", faults
        return "failed" if faults else "passed", faults

    def _run_step(self, step: steps.Step) -> list[Fault]:
        if step.project not in self.owners:
            self.owners[step.project] = self.sandbox.new_project()
        owner = self.owners[step.project]
        actor = replace(owner, role=step.role, bound=Scope(**step.bound_to.model_dump(exclude_none=True)))
        try:
            with transaction.atomic():
                faults = self._read(step, actor) if isinstance(step, steps.Check) else self._write(step, actor, owner)
        except (Forbidden, NotFound):
            if step.refused:
                return []
            raise
        return [Fault(cause="It was not refused.")] if step.refused else faults

    def _write(self, step: steps.Step, actor: Actor, owner: Actor) -> list[Fault]:
        self.written.update(step.texts)
        actor.require(Role.AGENT, "Writing")
        run_write(step, actor, owner)
        if self.sandbox.starts_empty:
            self.written.update(Memory.objects.filter(realm_id__in=owner.realms).values_list("text", flat=True))
        if step.texts:
            now = timezone.now()
            self.moments += [{"as_of": step.at or now}, {"known_at": now}]
        return []

    def _read(self, step: steps.Check, actor: Actor) -> list[Fault]:
        if self.sandbox.starts_empty and not step.refused:
            if not self.written:
                raise Invalid("No earlier step writes anything. To ask what a project already holds, give --branch.")
            # Only queries are checked, since a list may rule out words that an extractor could make up.
            for pattern in step.must_not if isinstance(step, steps.Ask) else []:
                if not any(map(pattern.matches, self.written)):
                    raise Invalid(f"{pattern} matches nothing that the case wrote or stored, so it cannot come back.")
        return check(step, actor, self.moments)


def _scoped(step: steps.Step, case: Case) -> steps.Step:
    """Gives a step that names no scope the case's scope, or else the default user."""
    if step.scope != Scope():
        return step
    if isinstance(step, steps.Erase):
        return step.model_copy(update={"user_id": step.erase})
    inherited = case.model_dump(include=set(Scoped.model_fields), exclude_none=True)
    return step.model_copy(update=inherited or {"user_id": DEFAULT_USER})
