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
    """Release 0.1.0 wrote no `author`. It is then the user of the record's key, or of the hand-off that made it."""

    users: Mapping[TaskVersion | UUID, str]
    """By a task's id and version, or by a review's id."""
    erased: Set[TaskVersion | UUID]
    """Those whose key has lost its user to an erasure."""

    @classmethod
    def of(cls, reader: Reader, workspace_id: UUID, checkpoint: Callable[[], None]) -> Self:
        users: dict[TaskVersion | UUID, str] = {}
        unnamed: dict[TaskVersion | UUID, UUID] = {}
        # By a task's id or a proposal's, the time and place of each record of it.
        timelines = defaultdict[str | UUID, list[_Written]](list)
        for number, record in enumerate(
            chain[WorkRecord | ReviewRecord](reader.records(WORK), reader.records(REVIEWS))
        ):
            if number % 500 == 0:
                checkpoint()
            subject = _subject(record)
            key_id = (record.actor if isinstance(record, WorkRecord) else record.requested_by).key_id
            if subject and record.author:
                users[_place(record)] = record.author
            elif subject and key_id and "author" not in record.model_fields_set:
                unnamed[_place(record)] = key_id
                timelines[subject].append((record.created_at, _place(record)))
        makers: dict[TaskVersion | UUID, HandoffRecord] = {}
        for handoff in reader.records(HANDOFFS) if unnamed else ():
            for place in _made_by(handoff, timelines):
                makers.setdefault(place, handoff)
        for place, handoff in makers.items():
            if handoff.user_id and unnamed[place] == handoff.created_by.key_id:
                users[place] = handoff.user_id
        keys = Key.objects.filter(project__workspace_id=workspace_id).in_bulk(set(unnamed.values()))
        known = {place: keys[key_id] for place, key_id in unnamed.items() if key_id in keys}
        users |= {place: key.user_id for place, key in known.items() if key.user_id}
        return cls(users, {place for place, key in known.items() if key.digest.startswith(ERASED_USER)})

    def name(self, record: WorkRecord | ReviewRecord) -> str:
        return self.users.get(_place(record), "")


@dataclass(frozen=True)
class Contributions:
    """What erased users wrote in an archive's project record."""

    places: Set[TaskVersion | UUID] = frozenset()
    started: Set[str] = frozenset()
    """The tasks that they started."""
    states: Mapping[TaskVersion, JsonObject] = field(default_factory=dict)
    """The revisions of the other tasks that they changed, without their words."""
    unsigned: Set[UUID] = frozenset()
    signed: Set[UUID] = frozenset()
    """Their proposals that an admin has signed off. These stay, from the sign-off on."""

    @classmethod
    def of(cls, reader: Reader, authors: Authors, erased: Callable[[Scope], bool]) -> Self:
        places = {place for place, user_id in authors.users.items() if erased(Scope(user_id))} | set(authors.erased)
        if not places:
            return cls()
        task_ids = {place[0] for place in places if isinstance(place, tuple)}
        histories = defaultdict[str, dict[TaskVersion, JsonObject]](dict)
        for revision in reader.records(WORK):
            if revision.task_id and revision.task_id in task_ids:
                histories[revision.task_id][revision.task_id, revision.version] = revision.state.model_dump(mode="json")
        started = {task_id for task_id, history in histories.items() if next(iter(history)) in places}
        states: dict[TaskVersion, JsonObject] = {}
        for history in (histories[task_id] for task_id in histories.keys() - started):
            cleaned = without_author(list(history.values()), [place in places for place in history])
            states.update(zip(history, cleaned, strict=True))
        proposed = {review.memory_id for review in reader.records(REVIEWS) if review.id in places}
        signed = {
            memory.id
            for memory in (reader.records(MEMORIES) if proposed else ())
            if memory.id in proposed and (memory.origin, memory.standing) == (Origin.ADMIN, Standing.ACCEPTED)
        }
        return cls(places, started, states, proposed - signed, signed)

    def keeps(self, record: Record) -> bool:
        """Says nothing of the unsigned proposals, which go as any erased memory does."""
        if isinstance(record, EntryRecord):
            return record.memory.id not in self.signed or record.memory.standing == Standing.ACCEPTED
        return not (isinstance(record, WorkRecord) and record.task_id in self.started)

    def changes(self, record: Record) -> JsonObject:
        """The members that a record which stays has in place of its own."""
        if not isinstance(record, WorkRecord | ReviewRecord):
            return {}
        place = _place(record)
        changes: JsonObject = {"author": None} if place in self.places else {}
        if isinstance(place, tuple) and place in self.states:
            changes["state"] = self.states[place]
            changes |= {"reason": ""} if place in self.places else {}
        return changes


def _subject(record: WorkRecord | ReviewRecord) -> str | UUID | None:
    """The id of its task or its proposal. A run's revisions and other reviews have none."""
    if isinstance(record, WorkRecord):
        return record.task_id
    return record.memory_id if record.change.get("sign_off") and record.shared else None


def _place(record: WorkRecord | ReviewRecord) -> TaskVersion | UUID:
    return (record.task_id or "", record.version) if isinstance(record, WorkRecord) else record.id


def _made_by(handoff: HandoffRecord, timelines: Mapping[str | UUID, list[_Written]]) -> list[TaskVersion | UUID]:
    """For each task and proposal that it names, the last record from just before it."""
    found = []
    subjects: list[str | UUID] = [*handoff.task_ids, *handoff.proposal_ids]
    for subject in subjects:
        written = timelines.get(subject, [])
        found += [place for at, place in written if timedelta() <= handoff.created_at - at <= _SAME_CALL][-1:]
    return found
