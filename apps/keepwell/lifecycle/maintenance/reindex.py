"""Rebuilds a realm's projections from its ledger, its messages and its documents' text.

Each step reads and embeds with no lock, then takes the lock that a deletion takes and writes only what is still there.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict
from keepwell.lifecycle.maintenance.starting import start_once
from keepwell.lifecycle.maintenance.time_slices import SlicedJob, Stage, in_slices
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job, Postponed
from keepwell.store.memories import chain, projection
from keepwell.store.memories.models import Entry
from keepwell.store.passages import approximate, index
from keepwell.store.passages.models import Space
from keepwell.store.passages.space import outdate_caches
from keepwell.writing.consolidation import backlog
from keepwell.writing.consolidation.models import Watched, Watermark
from keepwell.writing.conversations import transcript
from keepwell.writing.conversations.models import Message
from keepwell.writing.documents import projection as chunks
from keepwell.writing.documents.models import Version

KIND = "reindex"
BATCH = 128
_COUNTED = ("entries", "messages", "document_versions", "passages_repaired", "vector_indexes")

Steps = Iterator[tuple[int | str | None, int]]


def start(actor: Actor, *, with_workspace: bool) -> Operation:
    """Starts a reindex. `with_workspace` adds what all projects share: their common records and the vector index."""
    actor.require_whole_project("Reindexing")
    if with_workspace:
        actor.require(Role.OWNER, "Reindexing what the workspace shares")
    realms = dict.fromkeys(actor.realms if with_workspace else [actor.project_id])
    return start_once(actor, KIND, {"realms": [str(realm_id) for realm_id in realms]})


def process(job: Job) -> Commit:
    realms = [UUID(realm_id) for realm_id in job.payload["realms"]]
    with in_slices(job) as sliced:
        stages = [stage for realm_id in realms for stage in _stages(sliced, realm_id)]
        rebuild_index = partial(_build_vector_index, sliced, anew=job.actor.workspace_id in realms)
        sliced.run_stages([*stages, Stage("vector index", lambda: 1, rebuild_index)])
    return lambda: {name: sliced.counts[name] for name in _COUNTED}


def _stages(sliced: SlicedJob, realm_id: UUID) -> list[Stage]:
    entries = Entry.objects.filter(realm_id=realm_id, payload__isnull=False)
    versions = Version.objects.filter(realm_id=realm_id, published_at__isnull=False)
    # A message whose job has not succeeded is left for that job to index.
    unfinished = Operation.objects.filter(id=OuterRef("operation_id")).exclude(status=Operation.Status.SUCCEEDED)
    messages = Message.objects.filter(Q(indexed=True) | ~Exists(unfinished), realm_id=realm_id)
    return [
        Stage("checking the ledger", lambda: 1, partial(_verify_ledger, realm_id)),
        Stage("documents", versions.count, partial(_rebuild_documents, sliced, versions)),
        Stage("messages", messages.count, partial(_reindex_messages, sliced, messages)),
        # This comes before the rows, whose rebuilding holds up writers and would otherwise have to embed what is
        # missing.
        Stage("memories", entries.count, partial(_reindex_memories, sliced, realm_id, entries)),
        Stage("memory rows", lambda: 1, partial(_rebuild_memory_rows, sliced, realm_id)),
        Stage("consolidation", lambda: 1, partial(_reset_consolidation, sliced, realm_id)),
    ]


def _verify_ledger(realm_id: UUID, after: int | None) -> Steps:
    if after is None:
        if broken := chain.verify(realm_id).broken:
            raise Conflict(f"Nothing was rebuilt: entry {broken.number} {broken.problem}.", code="ledger_broken")
        yield 1, 1


def _rebuild_documents(sliced: SlicedJob, versions: QuerySet[Version], after: str | None) -> Steps:
    in_order = versions.order_by("version_id")
    while version := (in_order.filter(version_id__gt=after) if after else in_order).first():
        _count_repaired(sliced, chunks.rebuild(version, checkpoint=sliced.checkpoint))
        sliced.counts["document_versions"] += 1
        after = str(version.version_id)
        yield after, 1


def _reindex_messages(sliced: SlicedJob, messages: QuerySet[Message], after: int | None) -> Steps:
    while batch := list(messages.filter(row__gt=after or 0).defer("body").order_by("row")[:BATCH]):
        scopes = defaultdict(list)
        for message in transcript.dated(batch):
            message.passage_key = transcript.searchable(message).key
            scopes[message.scope_digest].append(message)
        for scope_digest, of_scope in scopes.items():
            passages = index.embed(map(transcript.searchable, of_scope), checkpoint=sliced.checkpoint, afresh=True)
            with sliced.job.step():
                transcript.lock_scope(scope_digest)
                locked = Message.objects.filter(row__in=[message.row for message in of_scope]).select_for_update()
                rows = set(locked.values_list("row", flat=True))
                remaining = [message for message in of_scope if message.row in rows]
                keys = {message.passage_key for message in remaining}
                repaired = index.repair([passage for passage in passages if passage.key in keys])
                Message.objects.bulk_update(remaining, ["passage_key"])
                transcript.mark_indexed(remaining)
            _count_repaired(sliced, repaired)
        sliced.counts["messages"] += len(batch)
        after = batch[-1].row
        yield after, len(batch)


def _reindex_memories(sliced: SlicedJob, realm_id: UUID, entries: QuerySet[Entry], after: int | None) -> Steps:
    while batch := list(entries.filter(number__gt=after or 0).order_by("number")[:BATCH]):
        texts = {
            entry.number: chain.Payload.model_validate_json(entry.payload or "").state.searchable(realm_id)
            for entry in batch
        }
        passages = index.embed(texts.values(), checkpoint=sliced.checkpoint, afresh=True)
        with sliced.job.step():
            projection.lock_head(realm_id)
            remaining = entries.filter(number__in=texts).select_for_update().values_list("number", flat=True)
            keys = {texts[number].key for number in remaining}
            repaired = index.repair([passage for passage in passages if passage.key in keys])
        _count_repaired(sliced, repaired)
        after = batch[-1].number
        yield after, len(batch)


def _rebuild_memory_rows(sliced: SlicedJob, realm_id: UUID, after: int | None) -> Steps:
    if after is None:
        # `job.step()` would keep the job's lease from being renewed for as long as this takes.
        with transaction.atomic():
            projection.lock_head(realm_id)
            sliced.counts["entries"] += projection.rebuild(realm_id)
            outdate_caches()
        yield 1, 1


def _reset_consolidation(sliced: SlicedJob, realm_id: UUID, after: int | None) -> Steps:
    """Queues every memory for consolidation again, which records their clues anew as it goes through them."""
    if after is None:
        with sliced.job.step():
            backlog.lock_realm(realm_id)
            Watched.objects.filter(realm_id=realm_id).delete()
            Watermark.objects.filter(realm_id=realm_id).update(number=0)
        yield 1, 1
    while not backlog.collect(realm_id, quiet=timedelta()):
        yield 1, 0


def _build_vector_index(sliced: SlicedJob, after: int | None, *, anew: bool) -> Steps:
    space = Space.objects.filter(active=True, wants_index=True).first()
    if after is None and space and (anew or not approximate.is_indexed(space)):
        if not approximate.build_index(space):
            raise Postponed
        sliced.counts["vector_indexes"] += 1
        yield 1, 1


def _count_repaired(sliced: SlicedJob, passages: int) -> None:
    if passages:
        sliced.counts["passages_repaired"] += passages
        outdate_caches()
