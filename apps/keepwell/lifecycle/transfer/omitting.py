"""Works out what erasures and purges take out of an archive: their records, and other memories' references to them."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Self
from uuid import UUID

from keepwell.core.actor import Origin
from keepwell.core.scope import Scope
from keepwell.lifecycle.transfer import purged_messages
from keepwell.lifecycle.transfer.archive import Reader, line_of
from keepwell.lifecycle.transfer.authors import Authors, Contributions
from keepwell.lifecycle.transfer.records import (
    LEDGER,
    EntryRecord,
    MemoryRecord,
    MessageRecord,
    Record,
    ReviewRecord,
    ThemeRecord,
)
from keepwell.store.memories import citations
from keepwell.store.memories.state import State
from keepwell.writing.conversations.hiding import MessageKey


@dataclass(frozen=True)
class Omission:
    """What to leave out of an archive, and what to edit in it, when it is rewritten or loaded."""

    erased: Callable[[Scope], bool]
    dropped: Set[UUID] = frozenset()
    """Memories that were purged or that only an erased run had said, and the observations that quote them."""
    citing: Mapping[UUID, Set[str]] = field(default_factory=dict)
    """Memories that stay, with the erased runs that they cite."""
    conflicting: Set[UUID] = frozenset()
    """Memories that stay, and were in conflict with a dropped one."""
    contributions: Contributions = field(default_factory=Contributions)
    stating: Mapping[MessageKey, Set[UUID]] = field(default_factory=dict)
    """The messages that state purged memories. They stay, hidden."""

    @classmethod
    def of(
        cls,
        reader: Reader,
        erased: Callable[[Scope], bool],
        checkpoint: Callable[[], None],
        *,
        purged: Set[UUID] = frozenset(),
    ) -> Self:
        """Works out the omission from the archive's ledger, which it reads twice if that cites an erased run."""
        citing = defaultdict[UUID, set[str]](set)
        evidence = defaultdict[UUID, set[UUID]](set)
        dropped = set[UUID]()
        purged_revisions = defaultdict[UUID, list[State]](list)
        conflicts = defaultdict[UUID, set[UUID]](set)
        for number, entry in enumerate(reader.records(LEDGER)):
            if number % 500 == 0:
                checkpoint()
            state = entry.memory.state()
            scope = entry.owner
            if state.id in purged:
                dropped.add(state.id)
                purged_revisions[state.id].append(state)
            if state.conflicts_with:
                conflicts[state.id].update(state.conflicts_with)
            if not (scope.run_id or scope.shared or erased(scope)):
                for run in citations.runs_cited(state):
                    if erased(replace(scope, run_id=run)):
                        citing[state.id].add(run)
            if state.kind == "observation" and state.origin != Origin.ADMIN:
                evidence[state.id] |= {UUID(source["id"]) for source in state.sources if source["type"] == "memory"}
        histories = defaultdict(list)
        if citing:
            for entry in reader.records(LEDGER):
                if entry.memory.id in citing:
                    histories[entry.memory.id].append(citations.Step(entry.action, entry.actor, entry.memory.state()))
        staying = {id_: runs for id_, runs in citing.items() if citations.stands_without(histories[id_], runs)}
        dropped |= citing.keys() - staying.keys()
        dropped |= {id_ for id_, cited in evidence.items() if cited & dropped}
        conflicting = {id_ for id_, others in conflicts.items() if others & dropped}
        stating = purged_messages.find(reader, purged_revisions, checkpoint)
        return cls(erased, dropped, staying, conflicting, stating=stating)

    def with_contributions(self, reader: Reader, authors: Authors) -> Self:
        """Adds what the erased users wrote in the project record."""
        contributions = Contributions.of(reader, authors, self.erased)
        return replace(self, dropped={*self.dropped, *contributions.not_signed_off}, contributions=contributions)

    @property
    def edited(self) -> Set[UUID]:
        """The memories that `cleaned` changes."""
        return {*self.citing, *self.conflicting}

    def keeps(self, record: Record) -> bool:
        if self.erased(record.owner):
            return False
        return self.dropped.isdisjoint(_memories_in(record)) and self.contributions.keeps(record)

    def cleaned(self, state: State) -> State:
        if state.id in self.conflicting:
            state = state.but(conflicts_with=tuple(id_ for id_ in state.conflicts_with if id_ not in self.dropped))
        return citations.without(state, self.citing[state.id]) if state.id in self.citing else state

    def hidden_by(self, record: MessageRecord) -> set[UUID]:
        purged = self.stating.get((record.scope, record.conversation_id, record.id), ())
        return {*record.receipt.hidden_by, *purged} if record.receipt else set()

    def cleaned_line(self, line: bytes, record: Record) -> bytes:
        if isinstance(record, MessageRecord) and (hidden_by := self.hidden_by(record)):
            members = json.loads(line)
            members["receipt"]["hidden_by"] = sorted(map(str, hidden_by))
            return line_of(members)
        if changes := self.contributions.changes(record):
            return line_of(json.loads(line) | changes)
        memory = record.memory if isinstance(record, EntryRecord) else record
        if not isinstance(memory, MemoryRecord) or not (memory.id in self.citing or memory.id in self.conflicting):
            return line
        members = json.loads(line)
        state = self.cleaned(memory.state())
        members.get("memory", members).update(
            sources=state.sources, metadata=state.metadata, conflicts_with=state.conflicts_with
        )
        return line_of(members)


def _memories_in(record: Record) -> list[UUID]:
    match record:
        case MemoryRecord(id=id_) | EntryRecord(memory=MemoryRecord(id=id_)) | ReviewRecord(memory_id=id_):
            return [id_]
        case ThemeRecord():
            return record.members
    return []
