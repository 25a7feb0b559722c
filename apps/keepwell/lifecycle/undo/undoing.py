"""Previews an undo, and runs it as an operation."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from typing import get_args
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject, parse
from keepwell.lifecycle.undo import batches, evidence, remains
from keepwell.lifecycle.undo.batches import Backlog
from keepwell.lifecycle.undo.remains import NotUndone
from keepwell.lifecycle.undo.requests import NewUndo, Source
from keepwell.lifecycle.undo.traces import Traces, identified, traces_of
from keepwell.operations import control, runner
from keepwell.operations.long_job_lock import long_job
from keepwell.operations.models import ERASURE, OPEN, Operation
from keepwell.operations.runner import Commit, Job
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.actions.reverting import Effect, Reversal
from keepwell.store.policy.models import Review
from keepwell.store.redaction import Redactor
from keepwell.workspaces.audit import log

KIND = "undo"
# A preview runs in the request.
PREVIEWED = 10_000
_GRACE_SECONDS = 5
_COUNTED = (
    *("entries", *get_args(Effect), "reviews", "operations"),
    *("messages", "document_versions", "working_states", "handoffs", "feedback"),
)


@dataclass(frozen=True)
class Preview:
    counts: dict[str, int]
    complete: bool
    fingerprint: str
    listed: list[Reversal]
    not_undone: list[NotUndone]


def preview(actor: Actor, source: Source, *, offset: int = 0, limit: int = 0) -> Preview:
    """Writes nothing."""
    source = identified(actor, source)
    traces = traces_of(actor, source)
    backlogs = _backlogs(actor, traces)
    counts = Counter(evidence.counted(traces) if source.evidence == "remove" else {})
    counts.update(entries=sum(map(len, backlogs)), operations=_unfinished(traces).count())
    counts.update(reviews=_held_changes(traces).count())
    listed = []
    seen = set[UUID]()
    digest = hashlib.sha256()
    for backlog in backlogs:
        for turn in backlog.turns():
            if len(seen) >= PREVIEWED:
                break
            # An observation may rest on memories of several batches.
            for one in (one for one in backlog.take(turn).reversals if one.after.id not in seen):
                if offset <= len(seen) < offset + limit:
                    listed.append(one)
                seen.add(one.after.id)
                counts[one.effect] += 1
                digest.update(f"{one.effect} {one.before and (one.before.id, one.before.updated_at)}".encode())
    digest.update(repr(_all(counts)).encode())
    not_undone = remains.not_undone(actor, source, traces)
    return Preview(_all(counts), not any(backlogs), digest.hexdigest()[:32], listed, not_undone)


def start(actor: Actor, new: NewUndo) -> Operation:
    source = identified(actor, new)
    redactor = Redactor()
    if new.fingerprint and new.fingerprint != preview(actor, new).fingerprint:
        raise Conflict("Something has changed since that preview; look at a new one.", code="preview_outdated")
    payload = {
        "source": source.model_dump(mode="json", include=set(Source.model_fields), exclude_none=True),
        "reason": redactor.json(new.reason),
    }
    with transaction.atomic():
        # In the source's scope, so that erasing a user finds the ids that it names.
        scope = source.scope if source.scope.ids else Scope()
        operation = control.start(actor, kind=KIND, scope=scope, payload=payload, redactions=redactor.found)
        log.record(actor, "undo.started", subject_id=operation.id)
    return operation


def process(job: Job) -> Commit:
    """Every step leaves less to find, so an attempt after a crash simply looks again."""
    actor = job.actor
    source = parse(Source, job.payload["source"])
    reason = job.payload["reason"]
    counts = Counter[str]((job.progress or {}).get("counts", {}))

    def note(stage: str, total: int) -> None:
        job.claim.update(progress={"stage": stage, "done": counts["entries"], "total": total, "counts": counts})

    with long_job(job, grace=_GRACE_SECONDS) as checkpoint:
        # First, so that all that they will ever write is there to be found.
        with job.step():
            counts["operations"] += runner.end(_unfinished(traces_of(actor, source)), Operation.Status.CANCELLED)
            note("finding", counts["entries"])
        traces = traces_of(actor, source)
        for realm_id in set(_held_changes(traces).values_list("realm_id", flat=True)):
            with job.step():
                counts["reviews"] += LedgerWrite(actor, realm_id).withdraw(
                    _held_changes(traces).filter(realm_id=realm_id)
                )
                note("finding", counts["entries"])
        backlogs = _backlogs(actor, traces)
        total = counts["entries"] + sum(map(len, backlogs))
        for backlog in backlogs:
            for turn in backlog.turns():
                checkpoint()
                with job.step():
                    act = LedgerWrite(actor, backlog.realm_id)
                    batches.carry_out(act, batch := backlog.take(turn), operation_id=job.operation_id, reason=reason)
                    counts.update(one.effect for one in batch.reversals)
                    counts["entries"] += len(batch.marks)
                    note("memories", total)
        for removal in evidence.removals(actor, traces, reason=reason) if source.evidence == "remove" else ():
            checkpoint()
            with job.step():
                counts.update(removal())
                note("evidence", total)
    not_undone = [one.model_dump() for one in remains.not_undone(actor, source, traces)]
    result: JsonObject = {"counts": _all(counts), "not_undone": not_undone}
    return lambda: result


def _all(counts: Counter[str]) -> dict[str, int]:
    return {name: counts[name] for name in _COUNTED}


def _backlogs(actor: Actor, traces: Traces) -> list[Backlog]:
    return [Backlog(realm_id, traces) for realm_id in (actor.realms if actor.has(Role.OWNER) else [actor.project_id])]


def _unfinished(traces: Traces) -> QuerySet[Operation]:
    # Half an erasure is worse than either whole.
    return traces.operations.filter(status__in=OPEN).exclude(kind=ERASURE)


def _held_changes(traces: Traces) -> QuerySet[Review]:
    """A held memory's review follows the memory, which others may have proposed too."""
    return traces.reviews.filter(status=Review.Status.OPEN).exclude(action="create")
