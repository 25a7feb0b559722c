"""Appends to the ledger. Only `actions` and `review` may import this."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from keepwell.core.actor import Actor, Signature
from keepwell.operations.webhook_outbox import Event, EventType, emit
from keepwell.store.memories import chain, projection
from keepwell.store.memories.clocks import Clocks, Status
from keepwell.store.memories.models import Entry, Head
from keepwell.store.memories.signals import deletions_changed
from keepwell.store.memories.state import Standing, State

# A change to only these fields keeps the version, since more evidence should not make someone's update fail.
_UNVERSIONED = {"sightings", "sources", "evidence_count", "last_verified_at", "conflicts_with"}
_ENDINGS = {Status.SUPERSEDED: EventType.MEMORY_SUPERSEDED, Status.EXPIRED: EventType.MEMORY_EXPIRED}


@dataclass(frozen=True)
class Change:
    action: str
    before: State | None
    after: State
    rule: str | None = None


class Ledger:
    """Constructing one locks a realm's ledger until the transaction ends. What is appended is written by `flush`."""

    def __init__(self, realm_id: UUID) -> None:
        self.realm_id = realm_id
        self._head = projection.lock_head(realm_id)
        self._unwritten: list[tuple[Entry, State]] = []
        self._events: list[Event] = []
        self._deleted_or_restored: set[UUID] = set()
        self.now = _after(self._head.recorded_at)

    def tick(self) -> None:
        """Advances the ledger's time. Entries between two ticks share one time, so `known_at` sees all or none."""
        self.now = _after(self.now)

    def append(
        self, actor: Actor, changes: Sequence[Change], *, reason: str | None = None, observed_at: datetime | None = None
    ) -> dict[UUID, State]:
        """Adds an entry for each change, and returns the memories as they now are, by id."""
        written = []
        for change in changes:
            changed: list[str] = []
            version = 1
            if change.before:
                changed = change.after.differences(change.before)
                version = change.before.version
                if set(changed) - _UNVERSIONED:
                    version += 1
            state = change.after.but(version=version, updated_at=self.now)
            payload = chain.Payload(
                state=state, changed=changed, observed_at=observed_at or self.now, reason=reason, rule=change.rule
            )
            entry = self._next_entry(actor.signature, self.now, change.action, state.id, payload.model_dump_json())
            written.append((entry, state))
            if any(one and one.standing == Standing.DELETED for one in (change.before, state)):
                self._deleted_or_restored.add(state.id)
            data = {"action": change.action, "entry": entry.number, "changed": changed}
            event_types = _event_types(change.before, state, self.now)
            self._events += [Event(one, data, state.scope, state.id, self.now) for one in event_types]
        self._unwritten += written
        return {state.id: state for _, state in written}

    def transcribe(self, by: Signature, recorded_at: datetime, action: str, payload: chain.Payload) -> None:
        """Appends an entry of another ledger with its own time, which must not precede its memory's last entry."""
        entry = self._next_entry(by, recorded_at, action, payload.state.id, payload.model_dump_json())
        self._unwritten.append((entry, payload.state))
        # The state before is not known here, so any copied entry may have deleted or restored its memory.
        self._deleted_or_restored.add(payload.state.id)
        self.now = max(self.now, recorded_at)

    def flush(self) -> None:
        """Writes the appended entries, the rows that follow from them, and their webhook events."""
        written = self._unwritten
        self._unwritten = []
        if written:
            self._write([entry for entry, _ in written])
            projection.project(self.realm_id, [(entry.recorded_at, state) for entry, state in written])
            emit(self.realm_id, *self._events)
            self._events = []
        if self._deleted_or_restored:
            deletions_changed.send(Ledger, realm_id=self.realm_id, memory_ids=self._deleted_or_restored)
            self._deleted_or_restored = set()

    def empty(self, actor: Actor, memory_ids: Collection[UUID], *, action: str) -> int:
        """Removes the payloads of these memories' entries, and counts them. `action` is one of `chain.REMOVALS`."""
        self.flush()
        entries = Entry.objects.filter(realm_id=self.realm_id, memory_id__in=memory_ids, payload__isnull=False)
        held = sorted(set(entries.values_list("memory_id", flat=True)))
        if held:
            self._write([self._next_entry(actor.signature, self.now, action, memory_id, None) for memory_id in held])
        return entries.update(payload=None, salt=None)

    def _write(self, entries: Sequence[Entry]) -> None:
        Entry.objects.bulk_create(entries, batch_size=500)
        Head.objects.filter(realm_id=self.realm_id).update(
            number=self._head.number, link=self._head.link, recorded_at=self.now
        )

    def _next_entry(self, by: Signature, at: datetime, action: str, memory_id: UUID, text: str | None) -> Entry:
        salt = text and secrets.token_hex(16)
        entry = Entry(
            realm_id=self.realm_id,
            number=self._head.number + 1,
            recorded_at=at,
            action=action,
            memory_id=memory_id,
            role=by.role,
            key_id=by.key_id,
            operation_id=by.operation_id,
            payload=text,
            salt=salt,
            digest=chain.digest_of(salt or "", text or ""),
        )
        entry.link = chain.link_of(entry, self._head.link)
        self._head.number = entry.number
        self._head.link = entry.link
        return entry


def _event_types(before: State | None, after: State, now: datetime) -> list[EventType]:
    """Returns the webhook events of a change. A listener is told only of accepted memories.

    They follow from the two states and not from the action, so approvals, restores and undos need no cases of their
    own.
    """
    clocks = Clocks(now=now)
    status = clocks.status(after)
    accepted = after.standing == Standing.ACCEPTED
    ending = [_ENDINGS[status]] if status in _ENDINGS else []
    if before is None or before.standing != Standing.ACCEPTED:
        return [EventType.MEMORY_CREATED, *ending] if accepted else []
    if not accepted:
        return [EventType.MEMORY_DELETED]
    if ending and status != clocks.status(before):
        return ending
    return [EventType.MEMORY_UPDATED] if after.version != before.version else []


def _after(last: datetime | None) -> datetime:
    """Returns the time now, but always later than `last`, whatever the machines' clocks say."""
    return max(timezone.now(), last + timedelta(microseconds=1)) if last else timezone.now()
