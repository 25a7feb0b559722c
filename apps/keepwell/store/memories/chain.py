"""The hashes that link the ledger's entries, and the check that none has been altered."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor, Signature
from keepwell.store.memories.models import Entry, Head
from keepwell.store.memories.state import State, Utc

_BATCH = 500

# An entry with one of these actions has no payload. It records that its memory's earlier entries were emptied.
REMOVALS = ("erased", "purged")


class Payload(BaseModel):
    state: State
    changed: list[str] = []
    observed_at: Utc | None = None
    reason: str | None = None
    rule: str | None = None
    imported_by: Signature | None = None
    """Who copied the entry here from an archive. Its time and author are as the archive gave them."""


@dataclass(frozen=True)
class Break:
    number: int
    problem: str


@dataclass(frozen=True)
class Check:
    entries: int
    link: str
    """Note this elsewhere, and a later check can show that the chain up to here was not rewritten whole."""
    broken: Break | None = None


def digest_of(salt: str, payload: str) -> str:
    return hashlib.sha256((salt + payload).encode()).hexdigest()


def link_of(entry: Entry, previous: str) -> str:
    """Returns the hash that covers this entry and, through the link of the one before, all earlier entries."""
    when = entry.recorded_at.astimezone(UTC).isoformat(timespec="microseconds")
    place = [previous, entry.realm_id, entry.number, when]
    covered = [*place, entry.action, entry.memory_id, entry.role, entry.key_id, entry.operation_id, entry.digest]
    return hashlib.sha256(json.dumps(covered, default=str).encode()).hexdigest()


def in_order(realm_id: UUID) -> Iterator[list[Entry]]:
    """Yields a realm's entries in batches, oldest first."""
    after = 0
    while batch := list(Entry.objects.filter(realm_id=realm_id, number__gt=after).order_by("number")[:_BATCH]):
        yield batch
        after = batch[-1].number


def verify_all(actor: Actor) -> tuple[Check, Check]:
    """Checks the project's chain, and the chain of what the workspace shares."""
    actor.require_whole_project("Checking the ledger")
    return verify(actor.project_id), verify(actor.workspace_id)


def verify(realm_id: UUID) -> Check:
    # The head is read first. Writers may append meanwhile, but the entry that it names is already there.
    head = Head.objects.filter(realm_id=realm_id).first() or Head()
    count = 0
    link = ""
    for batch in in_order(realm_id):
        removed = _removals(realm_id, batch)
        for entry in batch:
            if problem := _problem(entry, count + 1, link, head, removed_at=removed.get(entry.memory_id, 0)):
                return Check(count, link, Break(count + 1, problem))
            count += 1
            link = entry.link
    return Check(count, link, Break(count + 1, "is missing") if count < head.number else None)


def _removals(realm_id: UUID, batch: list[Entry]) -> dict[UUID, int]:
    """Returns the number of the last removal of each memory that has an empty entry in the batch.

    A removal can be trusted here, because `verify` checks its link when it reaches it.
    """
    emptied = {entry.memory_id for entry in batch if entry.payload is None}
    removals = Entry.objects.filter(
        realm_id=realm_id, memory_id__in=emptied, action__in=REMOVALS, digest=digest_of("", "")
    )
    return dict(removals.order_by("number").values_list("memory_id", "number"))


def _problem(entry: Entry, number: int, previous: str, head: Head, *, removed_at: int) -> str | None:
    if entry.number != number:
        return "is missing"
    if entry.payload is None and removed_at < number:
        return "was emptied, and no erasure or purge is on record for it"
    if entry.payload is not None and digest_of(entry.salt or "", entry.payload) != entry.digest:
        return "has a payload that does not match its digest"
    if link_of(entry, previous) != entry.link or (number == head.number and entry.link != head.link):
        return "does not match its link"
    return None
