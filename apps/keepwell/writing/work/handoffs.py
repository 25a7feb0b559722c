"""Stores what an agent leaves for the next one. All that a hand-off changes commits together, and only once."""

import json
from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, TextField, UUIDField, Value
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce, NullIf
from django.utils.crypto import salted_hmac
from pydantic import BaseModel

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core.actor import Actor, Signature
from keepwell.core.errors import Invalid, NotFound, about_item
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.operations.idempotency import Reply, once
from keepwell.store.actions import creating
from keepwell.store.actions.placing import Draft
from keepwell.store.policy.decisions import recording_refusals
from keepwell.store.policy.evidence import redactor_for
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.verdicts import Rulebook
from keepwell.store.review.signoff import PROJECT
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Key
from keepwell.writing.work import board, journal, models, record, runs
from keepwell.writing.work.journal import Saved
from keepwell.writing.work.progress import UNFINISHED, WorkStatus
from keepwell.writing.work.record import Proposed, RulingType
from keepwell.writing.work.requests import NewHandoff, RunReport
from keepwell.writing.work.shown import Redacted, SavedRun, Task


class Handoff(BaseModel):
    id: UUID
    key_name: str | None = None
    """The name of the key that wrote it, or that key's prefix if it has no name."""
    user_id: str | None = None
    """The user that it was written for: the one that the call was bound to, or that of its run."""
    agent_id: str | None
    summary: str | None
    completed: list[str]
    remaining: list[str]
    task_ids: list[str]
    proposal_ids: list[UUID]
    created_by: Signature
    created_at: datetime

    @classmethod
    def of(cls, row: models.Handoff, **more: object) -> Self:
        """Builds one from a row of the `handoffs` queryset, which adds the key's name."""
        optional = {name: getattr(row, name) or None for name in ("key_name", "user_id", "agent_id", "summary")}
        return cls.model_validate(vars(row) | optional | more)


class HandedOff(Redacted, Handoff):
    tasks: list[Task]
    proposals: list[Proposed]
    run: SavedRun | None
    repeated: bool = False
    """This key had sent the same before. Nothing changed, and this is the first reply."""


def hand_off(actor: Actor, new: NewHandoff) -> HandedOff:
    """Stores a hand-off. Its content is its idempotency key, since a tool call has no header to carry one."""
    board.require_writer(actor)
    sent = new.model_dump(mode="json", exclude_unset=True)
    # Over MCP, one key serves many users.
    key = salted_hmac("handoff", json.dumps([actor.bound.ids, sent], sort_keys=True), algorithm="sha256").hexdigest()

    def write() -> Reply:
        with recording_refusals(), transaction.atomic():
            return Reply(201, _write(actor, new).model_dump_json().encode())

    reply = once(actor, route="handoff", key=key, request=sent, write=write)
    return HandedOff.model_validate_json(reply.body).model_copy(update={"repeated": reply.replayed})


def handoffs(actor: Actor) -> QuerySet[models.Handoff]:
    actor.require_record("Reading hand-offs")
    actor.require_namespace(board.NAMESPACE)
    key_id = Cast(KeyTextTransform("key_id", OuterRef("created_by")), UUIDField())
    # An archive may name any key, and another workspace's must stay unknown.
    key = Key.objects.filter(id=key_id, project__workspace_id=actor.workspace_id)
    key_name = Subquery(key.values(shown=Coalesce(NullIf("name", Value("")), "prefix", output_field=TextField())))
    return models.Handoff.objects.filter(realm_id=actor.project_id).annotate(key_name=key_name)


@transaction.atomic
def delete_handoff(actor: Actor, handoff_id: UUID) -> None:
    actor.require_whole_project("Deleting a hand-off")
    if not handoffs(actor).filter(id=handoff_id).delete()[0]:
        raise NotFound("There is no such hand-off.")
    log.record(actor, "handoff.deleted", realm_id=actor.project_id, subject_id=handoff_id)


def _write(actor: Actor, new: NewHandoff) -> HandedOff:
    """Writes a hand-off. To avoid deadlocks it always locks the run, then the tasks by id, then the ledger."""
    agent_id = actor.stamp(Scope(agent_id=new.agent_id or "")).agent_id
    rulebook = rulebook_of(actor)
    drafts = _proposals(actor, rulebook, new)
    run = _update_run(actor, new, new.run) if new.run else None
    tasks = {}
    for position, report in sorted(enumerate(new.tasks), key=lambda pair: pair[1].id):
        with about_item("tasks", position):
            tasks[report.id] = board.report(actor, report)
    given_episode = new.run.episode if new.run else None
    episodes = [runs.episode_draft(actor, rulebook, run.work, given_episode)] if run and given_episode else []
    outcomes = creating.store(actor, rulebook, [*drafts, *episodes]) if drafts or episodes else []
    proposals = record.proposed(actor, outcomes[: len(drafts)])

    redactor = redactor_for(actor, PROJECT, board.NAMESPACE)
    author = run.work.scope if run else actor.bound
    row = models.Handoff.objects.create(
        **scope_columns(actor.project_id, replace(author, agent_id=agent_id or author.agent_id)),
        summary=redactor.text(new.summary or ""),
        completed=redactor.json(new.completed),
        remaining=redactor.json(new.remaining),
        task_ids=[report.id for report in new.tasks],
        proposal_ids=[str(proposal.id) for proposal in proposals],
        created_by=actor.signature.as_json(),
    )
    charges.spend(actor, {Meter.WRITES: 1})
    # The run's redactions are reported in `run` and not added here, since it mostly repeats the same steps.
    found = [*(task.redactions for task in tasks.values()), *(outcome.redactions for outcome in outcomes)]
    return HandedOff.of(
        handoffs(actor).get(id=row.id),
        tasks=[Task.of(tasks[report.id].work) for report in new.tasks],
        proposals=proposals,
        run=run and (runs.with_episode(run, outcomes[-1]) if episodes else runs.shown(run)),
        redactions=sum(map(Counter, found), redactor.found),
    )


def _proposals(actor: Actor, rulebook: Rulebook, new: NewHandoff) -> list[Draft]:
    drafts = []
    types: tuple[RulingType, ...] = ("decision", "rule")
    for type_ in types:
        for position, proposal in enumerate(getattr(new, f"{type_}s")):
            with about_item(f"{type_}s", position):
                drafts.append(record.draft(actor, rulebook, type_, proposal))
    return drafts


def _update_run(actor: Actor, new: NewHandoff, report: RunReport) -> Saved:
    run = runs.locked_run(actor, report)
    idle_status = WorkStatus.PAUSED if run.status == WorkStatus.ACTIVE else WorkStatus(run.status)
    status = report.status or (idle_status if new.remaining else WorkStatus.DONE)
    if report.episode and status in UNFINISHED:
        raise Invalid.field("run.episode", f"needs a run that finishes, and this one would be {status}")
    given: dict[str, Any] = {"status": status.value, "add_completed": new.completed}
    if new.remaining:
        given["next_step"] = new.remaining[0]
    if report.blocked_by:
        given["blocked_by"] = report.blocked_by
    return journal.advance(actor, run, given, version=report.version, reason="Handed off.")
