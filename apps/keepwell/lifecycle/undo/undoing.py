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
from keepwell.lifecycle.undo import batches, evidence, irreversible
from keepwell.lifecycle.undo.batches import Backlog
from keepwell.lifecycle.undo.irreversible import NotUndone
from keepwell.lifecycle.undo.requests import NewUndo, Source
from keepwell.lifecycle.undo.source_records import SourceRecords, identified, written_by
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
# A preview runs in the request, so it stops after this many memories.
PREVIEWED = 10_000
_GRACE_SECONDS = 5
_COUNTED = (
    "entries",
    *get_args(Effect),
    "reviews",
    "operations",
    "messages",
    "document_versions",
    "working_states",
    "handoffs",
    "feedback",
)


@dataclass(frozen=True)
class Preview:
    counts: dict[str, int]
    complete: bool
    fingerprint: str
    listed: list[Reversal]
    not_undone: list[NotUndone]


def preview(actor: Actor, source: Source, *, offset: int = 0, limit: int = 0) -> Preview:
    """Returns what an undo would do, and writes nothing."""
    source = identified(actor, source)
    written = written_by(actor, source)
    backlogs = _backlogs(actor, written)
    counts = Counter(evidence.counted(written) if source.evidence == "remove" else {})
    counts.update(entries=sum(map(len, backlogs)), operations=_unfinished(written).count())
    counts.update(reviews=_held_changes(written).count())
    listed = []
    seen = set[UUID]()
    digest = hashlib.sha256()
    for backlog in backlogs:
        for memory_ids in backlog.id_batches():
            if len(seen) >= PREVIEWED:
                break
            for one in backlog.take(memory_ids).reversals:
                # An observation may rest on memories of several batches.
                if one.after.id in seen:
                    continue
                if offset <= len(seen) < offset + limit:
                    listed.append(one)
                seen.add(one.after.id)
                counts[one.effect] += 1
                digest.update(f"{one.effect} {one.before and (one.before.id, one.before.updated_at)}".encode())
    digest.update(repr(_every_count(counts)).encode())
    not_undone = irreversible.not_undone(actor, source, written)
    return Preview(_every_count(counts), not any(backlogs), digest.hexdigest()[:32], listed, not_undone)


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
    """Runs an undo. Every step leaves less to find, so an attempt after a crash simply looks again."""
    actor = job.actor
    source = parse(Source, job.payload["source"])
    reason = job.payload["reason"]
    counts = Counter[str]((job.progress or {}).get("counts", {}))

    def save_progress(stage: str, total: int) -> None:
        job.claim.update(progress={"stage": stage, "done": counts["entries"], "total": total, "counts": counts})

    with long_job(job, grace=_GRACE_SECONDS) as checkpoint:
        # The source's operations are cancelled first, so that they write nothing after the search.
        with job.step():
            counts["operations"] += runner.end(_unfinished(written_by(actor, source)), Operation.Status.CANCELLED)
            save_progress("finding", counts["entries"])
        written = written_by(actor, source)
        for realm_id in set(_held_changes(written).values_list("realm_id", flat=True)):
            with job.step():
                write = LedgerWrite(actor, realm_id)
                counts["reviews"] += write.withdraw(_held_changes(written).filter(realm_id=realm_id))
                save_progress("finding", counts["entries"])
        backlogs = _backlogs(actor, written)
        total = counts["entries"] + sum(map(len, backlogs))
        for backlog in backlogs:
            for memory_ids in backlog.id_batches():
                checkpoint()
                with job.step():
                    write = LedgerWrite(actor, backlog.realm_id)
                    batch = backlog.take(memory_ids)
                    batches.carry_out(write, batch, operation_id=job.operation_id, reason=reason)
                    counts.update(one.effect for one in batch.reversals)
                    counts["entries"] += len(batch.marks)
                    save_progress("memories", total)
        if source.evidence == "remove":
            for removal in evidence.removals(actor, written, reason=reason):
                checkpoint()
                with job.step():
                    counts.update(removal())
                    save_progress("evidence", total)
    not_undone = [one.model_dump() for one in irreversible.not_undone(actor, source, written)]
    result: JsonObject = {"counts": _every_count(counts), "not_undone": not_undone}
    return lambda: result


def _every_count(counts: Counter[str]) -> dict[str, int]:
    return {name: counts[name] for name in _COUNTED}


def _backlogs(actor: Actor, written: SourceRecords) -> list[Backlog]:
    return [Backlog(realm_id, written) for realm_id in (actor.realms if actor.has(Role.OWNER) else [actor.project_id])]


def _unfinished(written: SourceRecords) -> QuerySet[Operation]:
    # An erasure is never cancelled, since half of one is worse than all or none.
    return written.operations.filter(status__in=OPEN).exclude(kind=ERASURE)


def _held_changes(written: SourceRecords) -> QuerySet[Review]:
    """Returns the source's open reviews of changes.

    The review of a new memory follows that memory, which others may have proposed too.
    """
    return written.reviews.filter(status=Review.Status.OPEN).exclude(action="create")
