"""Finds the users who wrote an archive's task revisions and proposals, and what erasing them takes out of it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from typing import Self
from uuid import UUID

from keepwell.core.actor import Origin
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer.archive import Reader
from keepwell.lifecycle.transfer.records import (
    HANDOFFS,
    MEMORIES,
    REVIEWS,
    WORK,
    EntryRecord,
    HandoffRecord,
    Record,
    ReviewRecord,
    WorkRecord,
)
from keepwell.store.memories.state import Standing
from keepwell.workspaces.projects.models import ERASED_USER, Key
from keepwell.writing.work.authorship import without_author

# A hand-off is stored in the same transaction as what it changes, and just after it.
_SAME_CALL = timedelta(minutes=1)

TaskVersion = tuple[str, int]
_Written = tuple[datetime, TaskVersion | UUID]


@dataclass(frozen=True)
class Authors:
    """The user who wrote each task revision and proposal of an archive.

    Release 0.1.0 wrote no `author`. The author is then the user of the record's key, or of the hand-off that made it.
    """

    users: Mapping[TaskVersion | UUID, str]
    """The user's id, by a task's id and version or by a review's id."""
    erased: Set[TaskVersion | UUID]
    """The records whose API key has lost its user to an erasure."""

    @classmethod
    def of(cls, reader: Reader, workspace_id: UUID, checkpoint: Callable[[], None]) -> Self:
        users: dict[TaskVersion | UUID, str] = {}
        unnamed: dict[TaskVersion | UUID, UUID] = {}
        # For each task or proposal, by its id, the time and the key of each of its records.
        timelines = defaultdict[str | UUID, list[_Written]](list)
        records = chain[WorkRecord | ReviewRecord](reader.records(WORK), reader.records(REVIEWS))
        for number, record in enumerate(records):
            if number % 500 == 0:
                checkpoint()
            subject = _subject(record)
            key_id = (record.actor if isinstance(record, WorkRecord) else record.requested_by).key_id
            if subject and record.author:
                users[_key_of(record)] = record.author
            elif subject and key_id and "author" not in record.model_fields_set:
                unnamed[_key_of(record)] = key_id
                timelines[subject].append((record.created_at, _key_of(record)))
        handoffs: dict[TaskVersion | UUID, HandoffRecord] = {}
        if unnamed:
            for handoff in reader.records(HANDOFFS):
                for record_key in _made_by(handoff, timelines):
                    handoffs.setdefault(record_key, handoff)
        for record_key, handoff in handoffs.items():
            if handoff.user_id and unnamed[record_key] == handoff.created_by.key_id:
                users[record_key] = handoff.user_id
        keys = Key.objects.filter(project__workspace_id=workspace_id).in_bulk(set(unnamed.values()))
        known = {record_key: keys[key_id] for record_key, key_id in unnamed.items() if key_id in keys}
        users |= {record_key: key.user_id for record_key, key in known.items() if key.user_id}
        return cls(users, {record_key for record_key, key in known.items() if key.digest.startswith(ERASED_USER)})

    def name(self, record: WorkRecord | ReviewRecord) -> str:
        return self.users.get(_key_of(record), "")


@dataclass(frozen=True)
class Contributions:
    """What erased users wrote in an archive's project record."""

    record_keys: Set[TaskVersion | UUID] = frozenset()
    started: Set[str] = frozenset()
    """The tasks that they started."""
    states: Mapping[TaskVersion, JsonObject] = field(default_factory=dict)
    """The revisions of the other tasks that they changed, without their words."""
    not_signed_off: Set[UUID] = frozenset()
    signed_off: Set[UUID] = frozenset()
    """Their proposals that an admin has signed off. These stay, from the sign-off on."""

    @classmethod
    def of(cls, reader: Reader, authors: Authors, erased: Callable[[Scope], bool]) -> Self:
        record_keys = {record_key for record_key, user_id in authors.users.items() if erased(Scope(user_id))} | set(
            authors.erased
        )
        if not record_keys:
            return cls()
        task_ids = {record_key[0] for record_key in record_keys if isinstance(record_key, tuple)}
        histories = defaultdict[str, dict[TaskVersion, JsonObject]](dict)
        for revision in reader.records(WORK):
            if revision.task_id and revision.task_id in task_ids:
                histories[revision.task_id][revision.task_id, revision.version] = revision.state.model_dump(mode="json")
        started = {task_id for task_id, history in histories.items() if next(iter(history)) in record_keys}
        states: dict[TaskVersion, JsonObject] = {}
        for history in (histories[task_id] for task_id in histories.keys() - started):
            cleaned = without_author(list(history.values()), [record_key in record_keys for record_key in history])
            states.update(zip(history, cleaned, strict=True))
        proposed = {review.memory_id for review in reader.records(REVIEWS) if review.id in record_keys}
        signed_off = {
            memory.id
            for memory in (reader.records(MEMORIES) if proposed else ())
            if memory.id in proposed and (memory.origin, memory.standing) == (Origin.ADMIN, Standing.ACCEPTED)
        }
        return cls(record_keys, started, states, proposed - signed_off, signed_off)

    def keeps(self, record: Record) -> bool:
        """Returns whether the record stays. Proposals that are not signed off are removed by `Omission`, not here."""
        if isinstance(record, EntryRecord):
            return record.memory.id not in self.signed_off or record.memory.standing == Standing.ACCEPTED
        return not (isinstance(record, WorkRecord) and record.task_id in self.started)

    def changes(self, record: Record) -> JsonObject:
        """Returns the members to replace in a record that stays."""
        if not isinstance(record, WorkRecord | ReviewRecord):
            return {}
        record_key = _key_of(record)
        changes: JsonObject = {"author": None} if record_key in self.record_keys else {}
        if isinstance(record_key, tuple) and record_key in self.states:
            changes["state"] = self.states[record_key]
            if record_key in self.record_keys:
                changes["reason"] = ""
        return changes


def _subject(record: WorkRecord | ReviewRecord) -> str | UUID | None:
    """Returns the id of the record's task or proposal. A run's revisions and other reviews have none."""
    if isinstance(record, WorkRecord):
        return record.task_id
    return record.memory_id if record.change.get("sign_off") and record.shared else None


def _key_of(record: WorkRecord | ReviewRecord) -> TaskVersion | UUID:
    return (record.task_id or "", record.version) if isinstance(record, WorkRecord) else record.id


def _made_by(handoff: HandoffRecord, timelines: Mapping[str | UUID, list[_Written]]) -> list[TaskVersion | UUID]:
    """Returns, for each task and proposal that a hand-off names, the last record written just before it."""
    found = []
    subjects: list[str | UUID] = [*handoff.task_ids, *handoff.proposal_ids]
    for subject in subjects:
        written = timelines.get(subject, [])
        found += [record_key for at, record_key in written if timedelta() <= handoff.created_at - at <= _SAME_CALL][-1:]
    return found
