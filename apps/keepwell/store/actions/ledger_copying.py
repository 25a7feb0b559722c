"""Copies another ledger's entries into this one, with their times, as far as this project's rules allow."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal
from uuid import UUID

from keepwell.core.actor import Actor, Signature
from keepwell.core.sql import sql
from keepwell.store.actions import drafting, ledger_writes
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.actions.proposals import WORDING, Content
from keepwell.store.memories import placement
from keepwell.store.memories.chain import Payload
from keepwell.store.memories.ledger import Ledger
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.rules import Action, Effect
from keepwell.store.policy.verdicts import Rulebook, Verdict, Write, decide
from keepwell.store.redaction import Redactor

CopyResult = Literal["created", "added", "known", "refused", "conflicting"]

_WORDS = sorted(WORDING - {"reason"})
_SETTLED = Verdict(Effect.ALLOW, "built-in:imported-rival")


@dataclass(frozen=True)
class Copy:
    """A copy is one entry of the other ledger."""

    by: Signature
    recorded_at: datetime
    action: str
    payload: Payload

    @property
    def state(self) -> State:
        return self.payload.state

    def having(self, state: State) -> "Copy":
        return replace(self, payload=self.payload.model_copy(update={"state": state}))


def cleaned(actor: Actor, rulebook: Rulebook, copy: Copy) -> tuple[Copy, dict[str, int]]:
    """Returns the copy redacted and with the retention that rules set, and how many secrets of each kind it held."""
    state = copy.state
    verdict = _verdict(actor, rulebook, "create", copy.state)
    redactor = Redactor(personal=verdict.redact_personal_data)
    words = Content.model_construct(reason=copy.payload.reason, **{name: getattr(state, name) for name in _WORDS})
    words = drafting.redacted(words, redactor, key=state.key)
    state = drafting.with_policy_expiry(
        state.but(**{name: getattr(words, name) for name in _WORDS}), verdict, new=False
    )
    changes = {"state": state, "reason": words.reason, "rule": redactor.json(copy.payload.rule)}
    return replace(copy, payload=copy.payload.model_copy(update=changes)), dict(redactor.found)


def copy_results(
    actor: Actor, rulebook: Rulebook, realm_id: UUID, copies: Sequence[Copy], *, since: int
) -> list[CopyResult]:
    """Says what would become of each copy. `since` is the ledger's length before the archive's first entry came."""
    rows = list(Memory.objects.filter(CURRENT, realm_id=realm_id, id__in={one.state.id for one in copies}))
    last = {row.id: (row.known_from, State.model_validate(row)) for row in rows}
    entries = Entry.objects.filter(realm_id=realm_id, memory_id__in=last, payload__isnull=False)
    existed_before = set(entries.filter(number__lte=since).values_list("memory_id", flat=True))
    # One write can leave several entries for a memory at one time, so the time alone does not tell them apart.
    latest = entries.filter(recorded_at__in={row.known_from for row in rows})
    seen = {
        _identity(one.recorded_at, one.action, Payload.model_validate_json(one.payload or "").state) for one in latest
    }

    def result_of(copy: Copy) -> CopyResult:
        state = copy.state
        if state.id not in last:
            return "refused" if _refuses(actor, rulebook, "create", state) else "created"
        known_from, before = last[state.id]
        if (before.scope, before.created_at) != (state.scope, state.created_at):
            return "conflicting"
        if copy.recorded_at < known_from or _identity(copy.recorded_at, copy.action, state) in seen:
            return "known"
        deleted = state.standing == Standing.DELETED
        change: Action = "update"
        if deleted:
            change = "delete"
        elif state.valid_to != before.valid_to:
            change = "supersede"
        if state.id in existed_before and _refuses(actor, rulebook, change, before):
            return "refused"
        return "refused" if not deleted and _refuses(actor, rulebook, "create", state) else "added"

    found: list[CopyResult] = []
    for copy in copies:
        result = result_of(copy)
        found.append(result)
        if result in ("created", "added"):
            last[copy.state.id] = (copy.recorded_at, copy.state)
    return found


def transcribe(
    actor: Actor, rulebook: Rulebook, realm_id: UUID, copies: Sequence[Copy], *, since: int
) -> list[CopyResult]:
    """Appends the copies that are new and allowed. Call it in a transaction, and store the passages in the same one."""
    ledger = Ledger(realm_id)
    found = copy_results(actor, rulebook, realm_id, copies, since=since)
    for copy, result in zip(copies, found, strict=True):
        if result in ("created", "added"):
            payload = copy.payload.model_copy(update={"imported_by": actor.signature})
            ledger.transcribe(copy.by, copy.recorded_at, copy.action, payload)
    ledger.flush()
    return found


def contested_slots(actor: Actor, realm_id: UUID, *, after: UUID, count: int) -> list[UUID]:
    """Returns, in order, the slots that hold both memories that this operation imported and others."""
    imported = sql(
        "EXISTS (SELECT FROM memories_entry e WHERE memory_id = m.id AND strpos(payload, %s) > 0)",
        str(actor.operation_id),
    )
    accepted = sql("realm_id = %s AND known_to IS NULL AND standing = 'accepted'", realm_id)
    # `imported` has two distinct values in a slot that holds both kinds of memory.
    found = sql(
        """SELECT slot FROM (
               SELECT slot FROM memories_memory WHERE %(accepted)s AND slot > %(after)s
               GROUP BY slot HAVING count(*) > 1 ORDER BY slot
           ) s
           WHERE (SELECT count(DISTINCT %(imported)s) FROM memories_memory m WHERE %(accepted)s AND m.slot = s.slot) = 2
           ORDER BY slot LIMIT %(count)s""",
        accepted=accepted,
        after=after,
        imported=imported,
        count=count,
    ).fetch()
    return [slot for (slot,) in found]


def settle(actor: Actor, realm_id: UUID, slots: Collection[UUID]) -> int:
    """Settles the slots as if all their members had been written here, and counts the entries that this takes."""
    writer = LedgerWrite(actor, realm_id)
    count = 0
    members = Memory.objects.filter(CURRENT, realm_id=realm_id, slot__in=slots, standing=Standing.ACCEPTED)
    for row in list(members.order_by("slot", "valid_from").distinct("slot")):
        slot = placement.load_slot(realm_id, State.model_validate(row), since=row.valid_from)
        # No memory has the realm's id, so each change is named for what happened to its memory.
        changes = ledger_writes.changes_between(slot.members, placement.settled(slot), subject=realm_id, action="")
        count += len(writer.append(changes, _SETTLED, reason="An imported memory competes with it."))
    return count


def _identity(recorded_at: datetime, action: str, state: State) -> tuple[datetime, str, str]:
    """Returns what identifies an entry, without the fields that redaction and retention may have changed."""
    return recorded_at, action, state.model_dump_json(exclude={*_WORDS, "expires_at", "sightings", "sources"})


def _refuses(actor: Actor, rulebook: Rulebook, action: Action, state: State) -> bool:
    return _verdict(actor, rulebook, action, state).effect == Effect.REFUSE


def _verdict(actor: Actor, rulebook: Rulebook, action: Action, state: State) -> Verdict:
    """Judges a copy as a proposal for sign-off, so that the defaults do not refuse it.

    An admin could approve whatever is held, and sign off whatever the defaults refuse.
    """
    confidence = state.confidence if action == "create" else None
    write = Write(action, actor.role, state.origin, state.scope, state.namespace, state.kind, confidence)
    return decide(rulebook, replace(write, for_sign_off=True))
