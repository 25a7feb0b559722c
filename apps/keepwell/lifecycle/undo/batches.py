"""Plans an undo of ledger entries, some memories at a time. The preview and the revert both go through here."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from uuid import UUID

from django.db.models import Exists, OuterRef

from keepwell.lifecycle.undo.source_records import SourceRecords
from keepwell.store.actions import reverting, rewinds
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.actions.reverting import Omissions, Reversal
from keepwell.store.memories.models import Entry
from keepwell.store.memories.replay import REJOINED, ROLLED_BACK, UNDONE
from keepwell.store.policy.models import UndoMark

# This many memories make a batch. The ledger is locked for the whole project while a batch is written.
MEMORIES = 200


@dataclass(frozen=True)
class Batch:
    marks: list[tuple[UUID, int, bool]]
    """Each has a memory's id, an entry's number, and whether that entry is left out from now on."""
    reversals: list[Reversal]


class Backlog:
    """The entries of one realm that are still to be undone, or to take effect again. It holds their numbers only."""

    def __init__(self, realm_id: UUID, written: SourceRecords) -> None:
        self.realm_id = realm_id
        # By memory and entry number, whether the entry is to be left out.
        self._wanted: dict[UUID, dict[int, bool]] = defaultdict(dict)
        marks = UndoMark.objects.filter(realm_id=realm_id)
        effective = ~Exists(marks.filter(number=OuterRef("number"), id__gt=OuterRef("id")))
        # If the source ran undos itself, their marks are reversed.
        made_by_source = written.marks.filter(effective, realm_id=realm_id).order_by("number")
        for memory_id, number, left_out in made_by_source.values_list("memory_id", "number", "left_out"):
            self._wanted[memory_id][number] = not left_out
        undone = Exists(marks.filter(effective, left_out=True, number=OuterRef("number")))
        entries = written.entries.filter(realm_id=realm_id).exclude(undone).order_by("number")
        for memory_id, number in entries.values_list("memory_id", "number"):
            self._wanted[memory_id][number] = True
        # An entry that was undone before may be back, if a snapshot was restored since.
        restored = Entry.objects.filter(memory_id=OuterRef("memory_id"), action=ROLLED_BACK)
        perhaps_restored = written.entries.filter(undone, Exists(restored), realm_id=realm_id).order_by("memory_id")
        for memory_id, numbers in groupby(perhaps_restored.values_list("memory_id", "number"), itemgetter(0)):
            marked = _left_out_entries(realm_id, [memory_id], {})
            for _, number in numbers:
                if not marked.get(number):
                    self._wanted[memory_id][number] = True

    def __len__(self) -> int:
        return sum(map(len, self._wanted.values()))

    def id_batches(self) -> Iterator[list[UUID]]:
        ids = list(self._wanted)
        for start in range(0, len(ids), MEMORIES):
            waiting = [id_ for id_ in ids[start : start + MEMORIES] if id_ in self._wanted]
            if waiting:
                yield waiting

    def take(self, memory_ids: list[UUID]) -> Batch:
        """Plans the batch for these memories, and takes them off the backlog.

        It also covers the memories whose history is tied to theirs, so that no later batch depends on this one.
        """
        ids = reverting.with_related(self.realm_id, memory_ids)
        left_out = _left_out_entries(self.realm_id, ids, {})
        marks = []
        for id_ in ids:
            for number, wanted in self._wanted.pop(id_, {}).items():
                if left_out.get(number) != wanted:
                    marks.append((id_, number, wanted))
        new = {number: wanted for _, number, wanted in marks}
        undoing = Entry.objects.filter(realm_id=self.realm_id, memory_id__in=ids, action=UNDONE)
        known = undoing.filter(Exists(UndoMark.objects.filter(operation_id=OuterRef("operation_id"))))
        undos = set(filter(None, known.values_list("operation_id", flat=True)))
        omissions = Omissions(_left_out_entries(self.realm_id, ids, new), new.keys(), undos)
        return Batch(marks, reverting.plan(self.realm_id, ids, omissions) if marks else [])


def _left_out_entries(realm_id: UUID, memory_ids: Collection[UUID], new: Mapping[int, bool]) -> dict[int, bool]:
    """Returns whether each marked entry is left out, by its number.

    An undo's marks lapse if a snapshot's restore rolled back what that undo wrote.
    """
    marks = list(UndoMark.objects.filter(realm_id=realm_id, memory_id__in=memory_ids).order_by("id"))
    entries = rewinds.restored(realm_id, memory_ids)
    while True:
        left_out = {mark.number: mark.left_out for mark in marks} | dict(new)
        passed_over = rewinds.passed_over(entries, left_out)
        rolled_back = {(entry.memory_id, entry.operation_id) for entry in entries if entry.number in passed_over}
        rolled_back -= {(entry.memory_id, entry.operation_id) for entry in entries if entry.number not in passed_over}
        effective = [
            one for one in marks if one.number in passed_over or (one.memory_id, one.operation_id) not in rolled_back
        ]
        if len(effective) == len(marks):
            return left_out
        # A restore whose own undo has lapsed takes effect again, and may roll back further undos.
        marks = effective


def carry_out(write: LedgerWrite, batch: Batch, *, operation_id: UUID, reason: str | None) -> None:
    reverting.carry_out(write, batch.reversals, reason=reason)
    # Duplicates that this undo has merged are marked, so that they come apart again if it is itself undone.
    merged = [one.after.id for one in batch.reversals if one.effect == "merged"]
    joins = Entry.objects.filter(realm_id=write.realm_id, memory_id__in=merged, action=REJOINED, recorded_at=write.now)
    marks = [*batch.marks, *((entry.memory_id, entry.number, False) for entry in joins.defer("payload"))]
    UndoMark.objects.bulk_create(
        (
            UndoMark(realm_id=write.realm_id, memory_id=id_, number=number, left_out=out, operation_id=operation_id)
            for id_, number, out in marks
        ),
        batch_size=2000,
    )
