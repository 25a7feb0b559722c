"""Takes a project back to a snapshot. It first takes another, by which the restore can itself be undone."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import Exists, OuterRef, TextField
from django.db.models.functions import Cast, Collate, Left

from keepwell.core.actor import Actor
from keepwell.core.database import lock
from keepwell.core.errors import Conflict
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer import concurrent_writes, files, identity, rewinding, snapshots
from keepwell.lifecycle.transfer.capturing import GRACE_SECONDS
from keepwell.lifecycle.transfer.loading import memories, stages
from keepwell.lifecycle.transfer.loading.load import BATCH, Load
from keepwell.lifecycle.transfer.models import SnapshotMemory
from keepwell.lifecycle.transfer.records import MEMORIES, THEMES
from keepwell.operations import control
from keepwell.operations.long_job_lock import long_job
from keepwell.operations.models import OPEN, Operation
from keepwell.operations.runner import Commit, Job
from keepwell.store.actions import earlier_states, ledger_copying
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.rulebook import set_rules
from keepwell.store.policy.rules import RuleSet
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import Project
from keepwell.writing.consolidation.models import Theme

KIND = "restore"
_ACTION = "rolled_back"
_REASON = "A snapshot was restored."


@transaction.atomic
def start(actor: Actor, name: str) -> Operation:
    snapshot = snapshots.get_ready(actor, name)
    lock(f"restore {actor.project_id}")
    if Operation.objects.filter(realm_id=actor.project_id, kind=KIND, status__in=OPEN).exists():
        raise Conflict("A restore of this project is under way; wait for it, or cancel it.", code="restore_running")
    log.record(actor, "snapshot.restored", subject_id=snapshot.id)
    payload = {"snapshot_id": str(snapshot.id), "loads_into": str(actor.project_id)}
    return control.start(actor, kind=KIND, scope=Scope(), payload=payload)


def process(job: Job) -> Commit:
    actor = job.actor
    safety_id = uuid5(job.operation_id, "before")
    snapshots.needed_by(job, job.payload["snapshot_id"])
    with long_job(job, grace=GRACE_SECONDS) as checkpoint:
        with job.step():
            if not snapshots.snapshots(actor).filter(id=safety_id).exists():
                snapshots.reserve(actor, f"before-restore-{job.operation_id.hex[:8]}", safety_id)
        safety = snapshots.take(job, safety_id, checkpoint)
        began = safety.taken_at or safety.created_at
        snapshot = snapshots.needed_by(job, job.payload["snapshot_id"])
        with files.opened(snapshot) as reader:
            load = Load(job, actor, snapshot, reader, checkpoint)
            load.check()
            _restore_setup(load)
            with files.opened(snapshots.needed_by(job, safety_id)) as saved:
                rewinding.rewind_evidence(load, saved, until=began)
            stages.load_records(load)
            _restore_memories(load, began)
            rewinding.rewind_reviews(load, until=began)
            if not load.has_begun(THEMES):
                with load.locked_step():
                    Theme.objects.filter(realm_id=actor.project_id).delete()
            memories.load_themes(load)

    def commit() -> JsonObject:
        entries = Entry.objects.filter(
            realm_id=actor.project_id, number__gt=load.ledger_length_at_start(actor.project_id)
        )
        changed = entries.filter(operation_id=job.operation_id).count()
        result: JsonObject = {"snapshot": snapshot.name, "undo_with": safety.name, "memories_changed": changed}
        result["meanwhile"] = concurrent_writes.counted(actor.project_id, job.operation_id, began)
        return result | {"removed": load.counted("removed")} | load.result

    return commit


def _restore_setup(load: Load) -> None:
    setup = load.stored.setup
    with load.locked_step():
        set_rules(load.actor, "project", RuleSet(rules=setup["rules"]))
        changed = Project.objects.filter(id=load.actor.project_id).exclude(settings=setup["settings"])
        if changed.update(settings=setup["settings"]):
            log.record(load.actor, "settings.changed", **setup["settings"])


def _restore_memories(load: Load, began: datetime) -> None:
    """Sets the memories back to the snapshot's. Newer ones are deleted first, so that no two hold one key."""
    actor = load.actor
    for ids in _not_in_snapshot(load, began):
        load.checkpoint()
        with load.locked_step():
            # A deleted snapshot holds nothing, and everything would seem newer than it.
            snapshots.needed_by(load.job, load.stored.id)
            states = earlier_states.latest(actor.project_id, ids).values()
            _set_states(actor, [state.but(standing=Standing.DELETED, conflicts_with=()) for state in states])
    for batch in load.batches(MEMORIES):
        with load.step(MEMORIES, batch) as records:
            cleaned = load.omission().cleaned
            _set_states(actor, identity.relocated(actor, (cleaned(record.state()) for record in records)))
    # A memory that was written during the restore may have the key of one that has come back.
    for slot in set(concurrent_writes.memories(actor.project_id, began).values_list("slot", flat=True)):
        load.checkpoint()
        with load.locked_step():
            ledger_copying.settle(actor, actor.project_id, [slot])


def _not_in_snapshot(load: Load, began: datetime) -> Iterator[list[UUID]]:
    present = Memory.objects.filter(CURRENT, realm_id=load.actor.project_id).exclude(standing=Standing.DELETED)
    present = present.exclude(id__in=concurrent_writes.memories(load.actor.project_id, began).values("id"))
    lineage = Collate(Left(Cast("id", TextField()), identity.LINEAGE_CHARACTERS), "C")
    in_snapshot = SnapshotMemory.objects.filter(snapshot=load.stored, lineage=OuterRef("lineage"))
    ids = present.annotate(lineage=lineage).filter(~Exists(in_snapshot)).values_list("id", flat=True).iterator()
    while batch := list(islice(ids, BATCH)):
        yield batch


def _set_states(actor: Actor, states: list[State]) -> None:
    earlier_states.set_states(actor, actor.project_id, states, action=_ACTION, reason=_REASON)
