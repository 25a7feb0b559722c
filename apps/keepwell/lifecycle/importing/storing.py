"""Stores staged rows through the policy, one batch to a transaction. A dry run does the same, and rolls each back."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from uuid import UUID, uuid5

from django.db import transaction

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core.actor import Actor
from keepwell.core.decoding import sample_of
from keepwell.core.errors import Forbidden, Invalid
from keepwell.core.rows import scope_columns
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.importing import uploads
from keepwell.lifecycle.importing.interpreting import Proposal, cause_of
from keepwell.lifecycle.importing.models import Import, Receipt, Row
from keepwell.operations import tombstones
from keepwell.operations.runner import Job
from keepwell.store.actions import creating, drafting, ledger_writes
from keepwell.store.actions.placing import BatchWriter, Draft
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.passages import index
from keepwell.store.policy.decisions import Refused
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Rulebook, decide

BATCH = 200


def store(job: Job, checkpoint: Callable[[], None]) -> None:
    source = Import.objects.select_related("operation").get(pk=job.operation_id)
    staged = Row.objects.filter(source=source).order_by("turn")
    while rows := list(staged.filter(turn__gt=source.turn)[:BATCH]):
        checkpoint()
        # A dry run has stored none of the earlier rows that the first one competes with, so it takes them again.
        earlier = staged.filter(turn__range=(source.turn - BATCH, source.turn), slot=rows[0].slot)
        _store_batch(job, source, [*(earlier if source.dry_run else ()), *rows], checkpoint)
        job.report("storing", source.turn, source.rows)


def _store_batch(job: Job, source: Import, rows: list[Row], checkpoint: Callable[[], None]) -> None:
    actor = job.actor
    rulebook = rulebook_of(job.actor)
    drafts = _drafts(actor, rulebook, rows)
    allowed = [draft for draft in drafts.values() if decide(rulebook, draft.write).effect != Effect.REFUSE]
    passages = [] if source.dry_run else creating.embed(actor, allowed, checkpoint=checkpoint)
    realms = {actor.realm_of(row.scope) for row in drafts}
    samples: list[JsonObject] = []
    with job.step(), uploads.locked(source.pk):
        with ledger_writes.one_transaction(realms):
            stored: set[UUID] = set()
            for realm_id in realms:
                own = {row: draft for row, draft in drafts.items() if actor.realm_of(row.scope) == realm_id}
                with BatchWriter(actor, rulebook, realm_id, list(own.values())) as batch:
                    stored |= _submit(batch, realm_id, _not_erased(source, own), samples)
            index.store([passage for passage in passages if passage.key in stored])
            transaction.set_rollback(source.dry_run)
        if not source.dry_run:
            new = sum(row.result in (Row.Result.CREATED, Row.Result.HELD) for row in rows)
            charges.spend(actor, {Meter.WRITES: new, Meter.STORED_MEMORIES: new})
        _record([row for row in rows if row.turn and row.turn > source.turn], keep_content=source.dry_run)
        source.turn = rows[-1].turn or 0
        source.save(update_fields=["turn"])
        if samples and source.encoding:
            Import.objects.filter(pk=source.pk, sample__isnull=True).update(sample=samples[0])


def _drafts(actor: Actor, rulebook: Rulebook, rows: Sequence[Row]) -> dict[Row, Draft]:
    drafts = {}
    for row in rows:
        row.result = ""
        try:
            proposed = Proposal.model_validate(row.content)
            draft = creating.draft(actor, rulebook, proposed.memory)
        except Invalid as error:  # redaction under rules that changed since the row was read
            row.result = Row.Result.BAD
            row.cause = cause_of(error)
        else:
            drafts[row] = replace(draft, state=proposed.dated(draft.state), copied=True)
    return dict(zip(drafts, creating.resolved(actor, list(drafts.values())), strict=True))


def _not_erased(source: Import, drafts: dict[Row, Draft]) -> dict[Row, Draft]:
    """Returns the drafts whose rows have not been erased.

    This is asked under the ledger's lock, so an erasure either shows here, or comes later and finds what was written.
    """
    erased = tombstones.erased_after(source.operation.realm_id, source.operation.created_at)
    present = set(Row.objects.filter(id__in=[row.id for row in drafts]).values_list("id", flat=True))
    return {row: draft for row, draft in drafts.items() if row.id in present and not erased(row.scope)}


def _submit(batch: BatchWriter, realm_id: UUID, drafts: dict[Row, Draft], samples: list[JsonObject]) -> set[UUID]:
    """Sets each row's result, and adds to `samples`. Returns the keys of the passages that are now needed."""
    ids = {row: uuid5(row.digest, str(row.occurrence)) for row in drafts if row.digest}
    receipts = Receipt.objects.filter(realm_id=realm_id).in_bulk(list(ids.values()))
    memories = Memory.objects.filter(CURRENT, id__in=[one.memory_id for one in receipts.values()], hidden=False)
    kept = set(memories.values_list("id", flat=True))
    issued = []
    passages = set()
    for row, draft in drafts.items():
        receipt = receipts.get(ids[row])
        if receipt and receipt.memory_id in kept:
            row.result = Row.Result.REPEATED
            samples += _samples(row, draft, receipt.memory_id)
            continue
        try:
            outcome = batch.submit(_at_its_first_time(draft, receipt) if receipt else draft)
        except Forbidden as refusal:
            row.result = Row.Result.REFUSED
            row.cause = refusal.detail
            if isinstance(refusal, Refused):
                refusal.decision.save()
            continue
        row.result = outcome.result
        memory = outcome.memory
        samples += _samples(row, draft, memory.id)
        passages.add(memory.searchable(realm_id).key)
        columns = scope_columns(realm_id, row.scope)
        issued.append(Receipt(**columns, id=ids[row], memory_id=memory.id, said_at=memory.valid_from))
    Receipt.objects.bulk_create(
        issued, update_conflicts=True, unique_fields=["id"], update_fields=["memory_id", "said_at"]
    )
    return passages


def _samples(row: Row, draft: Draft, memory_id: UUID) -> list[JsonObject]:
    """Returns at most one sample of the row's text that is not ASCII.

    It carries the ids by which erasing, purging and deleting find a quotation in an operation's result.
    """
    fields = json.dumps(draft.content.model_dump(mode="json"), ensure_ascii=False, indent=0)
    text = sample_of(draft.content.text or "") or sample_of(fields)
    return [{"line": row.line, "text": text, "id": str(memory_id), **row.scope.ids}] if text else []


def _at_its_first_time(draft: Draft, receipt: Receipt) -> Draft:
    """Gives a row without a time the time of its first import, when its deleted memory is imported again.

    Otherwise it would supersede the rows that followed it.
    """
    if draft.content.timestamp:
        return draft
    content = draft.content.model_copy(update={"timestamp": receipt.said_at})
    return replace(draft, state=drafting.said_with(draft.state, at=receipt.said_at), content=content)


def _record(rows: Sequence[Row], *, keep_content: bool) -> None:
    """Saves each row's result, and deletes the rows that have none."""
    for result, cause in {(row.result, row.cause) for row in rows}:
        alike = Row.objects.filter(id__in=[row.id for row in rows if (row.result, row.cause) == (result, cause)])
        if result:
            alike.update(result=result, cause=cause, **({} if keep_content else {"content": None}))
        else:
            alike.delete()  # erased meanwhile
