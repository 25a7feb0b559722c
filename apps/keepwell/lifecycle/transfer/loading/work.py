"""Loads working state with its revisions, and hand-offs."""

from keepwell.core.rows import scope_columns
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer import identity
from keepwell.lifecycle.transfer.loading.load import Load
from keepwell.lifecycle.transfer.records import HANDOFFS, WORK, WorkRecord
from keepwell.store.review.signoff import PROJECT
from keepwell.writing.work import board, journal
from keepwell.writing.work.models import Handoff, Revision, Work


def load_work(load: Load) -> None:
    authors = load.authors
    for batch in load.batches(WORK):
        with load.step(WORK, batch) as records:
            for record in records:
                _load_revision(load, record, authors.name(record))


def load_handoffs(load: Load) -> None:
    for batch in load.batches(HANDOFFS):
        with load.step(HANDOFFS, batch) as records:
            ids = identity.resolve(load.actor, identity.HANDOFFS, (record.id for record in records))
            cited = identity.resolve(load.actor, identity.MEMORIES, (i for one in records for i in one.proposal_ids))
            for record in records:
                words = record.model_dump(include={"summary", "completed", "remaining"})
                defaults = {
                    **scope_columns(load.actor.project_id, record.scope),
                    **load.redacted(PROJECT, board.NAMESPACE, words),
                    "task_ids": record.task_ids,
                    "created_by": record.created_by.as_json(),
                    "proposal_ids": [str(cited[id_]) for id_ in record.proposal_ids],
                    "imported_by": load.job.operation_id,
                }
                _, created = Handoff.objects.get_or_create(id=ids[record.id], defaults=defaults)
                if created:
                    Handoff.objects.filter(id=ids[record.id]).update(created_at=record.created_at)
                load.count("added" if created else "known", HANDOFFS.name)


def _load_revision(load: Load, record: WorkRecord, author: str) -> None:
    """Loads one revision of working state. The project keeps its own state unless the archive's is later."""
    actor = load.actor
    task_id = record.task_id or ""
    work = journal.locked(actor, record.scope, task_id)
    if work and (record.created_at <= work.updated_at or record.namespace != work.namespace):
        known = Revision.objects.filter(work=work, created_at=record.created_at).exists()
        load.count("known" if known else "conflicting", WORK.name)
        return
    work = work or Work(
        **scope_columns(actor.project_id, record.scope),
        id=journal.work_id(actor, record.scope, task_id),
        task_id=task_id,
        namespace=record.namespace,
        version=0,
        created_at=record.created_at,
    )
    values: JsonObject = {"state": record.state.model_dump(mode="json"), "reason": record.reason, "author": author}
    values |= load.omission().contributions.changes(record)
    work.state, reason = load.redacted(record.scope, record.namespace, [values["state"], values["reason"]])
    work.status = record.state.status
    work.version = max(record.version, work.version + 1)
    work.updated_at = record.created_at
    work.updated_by = record.actor.as_json()
    if record.episode_id:
        work.episode_id = identity.resolve(actor, identity.MEMORIES, [record.episode_id])[record.episode_id]
    work.save()
    Revision.objects.create(
        work=work,
        version=work.version,
        state=work.state,
        changed=record.changed,
        reason=reason,
        actor=work.updated_by,
        author=values["author"] or "",
        imported_by=load.job.operation_id,
        created_at=work.updated_at,
    )
    load.count("added", WORK.name)
