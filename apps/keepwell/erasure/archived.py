"""Does to stored archives what erasing a run does to the memories that outlast it."""

import io
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db import transaction

from keepwell.core.actor import Actor, Origin
from keepwell.core.scope import Scope
from keepwell.erasure import traces
from keepwell.memories.state import State
from keepwell.transfer import files, identity
from keepwell.transfer.archive import Reader, Writer, line_of
from keepwell.transfer.models import SnapshotMemory, StoredFile
from keepwell.transfer.records import DOCUMENTS, LEDGER, MEMORIES, PARTS, REVIEWS, THEMES, MemoryRecord, Part


@dataclass(frozen=True)
class _Edits:
    run_id: str
    dropped: set[UUID]
    cleaned: set[UUID]

    def lines(self, reader: Reader, part: Part[Any]) -> Iterator[bytes]:
        if part not in (MEMORIES, LEDGER, REVIEWS, THEMES):
            yield from reader.lines(part)
            return
        for line, record in reader.read(part):
            memory = record if part is MEMORIES else record.memory if part is LEDGER else None
            named = [memory.id] if memory else [record.memory_id] if part is REVIEWS else record.members
            if self.dropped.isdisjoint(named):
                yield self._cleaned(line, memory) if memory and memory.id in self.cleaned else line

    def _cleaned(self, line: bytes, memory: MemoryRecord) -> bytes:
        members, state = json.loads(line), traces.without_run(memory.state(), self.run_id)
        members.get("memory", members).update(sources=state.sources, metadata=state.metadata)
        return line_of(members)


def erase_citations(actor: Actor, ids: Scope, checkpoint: Callable[[], None]) -> int:
    """Returns how many archives it rewrote."""
    stored, count = StoredFile.objects.filter(realm_id=actor.project_id, format="archive").exclude(path=""), 0
    for file_id in list(stored.exclude(purpose=StoredFile.Purpose.EXPORT).values_list("id", flat=True)):
        with transaction.atomic():
            files.take_turn(actor.workspace_id)
            if row := stored.filter(id=file_id).first():
                count += _rewrite(actor, row, ids, checkpoint)
    return count


def _rewrite(actor: Actor, row: StoredFile, ids: Scope, checkpoint: Callable[[], None]) -> bool:
    with files.opened(row) as reader, tempfile.TemporaryFile() as file:
        if not (edits := _edits(reader, ids, checkpoint)):
            return False
        with Writer(file) as writer:
            for part in PARTS:
                checkpoint()
                writer.add(part, edits.lines(reader, part))
            for document in reader.records(DOCUMENTS):
                writer.add_original(document.version_id, io.BytesIO(reader.original(document)))
            row.counts = writer.finish(dict(reader.manifest)).counts
        files.keep(actor.workspace_id, row, file)
    held = SnapshotMemory.objects.filter(snapshot=row)
    held.filter(lineage__in=[identity.lineage(id_) for id_ in edits.dropped]).delete()
    for one in held.filter(lineage__in=[identity.lineage(id_) for id_ in edits.cleaned]):
        one.state = traces.without_run(State.model_validate(one.state), ids.run_id).model_dump(mode="json")
        one.save(update_fields=["state"])
    return True


def _edits(reader: Reader, ids: Scope, checkpoint: Callable[[], None]) -> _Edits | None:
    lasting, citing, evidence = replace(ids, run_id="").ids.items(), set(), defaultdict[UUID, set[UUID]](set)
    for entry in reader.records(LEDGER):
        checkpoint()
        state = entry.memory.state()
        if lasting <= state.scope.ids.items() and traces.cites_run(state, ids.run_id):
            citing.add(state.id)
        if state.kind == "observation" and state.origin != Origin.ADMIN:
            evidence[state.id] |= {UUID(source["id"]) for source in state.sources if source["type"] == "memory"}
    if not citing:
        return None
    histories = defaultdict(list)
    for entry in reader.records(LEDGER):
        if entry.memory.id in citing:
            histories[entry.memory.id].append(traces.Step(entry.action, entry.actor, entry.memory.state()))
    cleaned = {id_ for id_, history in histories.items() if traces.stands_without(history, ids.run_id)}
    dropped = citing - cleaned
    return _Edits(ids.run_id, dropped | {id_ for id_, cited in evidence.items() if cited & dropped}, cleaned)
