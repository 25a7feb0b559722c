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

Fate = Literal["created", "added", "known", "refused", "conflicting"]

_WORDS = sorted(WORDING - {"reason"})
_SETTLED = Verdict(Effect.ALLOW, "built-in:imported-rival")


@dataclass(frozen=True)
class Copy:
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
    """Redacted, and with the retention that rules set. Also gives how many secrets of each kind it held."""
    state = copy.state
    terms = _verdict(actor, rulebook, "create", copy.state)
    redactor = Redactor(personal=terms.redact_personal_data)
    words = Content.model_construct(reason=copy.payload.reason, **{name: getattr(state, name) for name in _WORDS})
    words = drafting.redacted(words, redactor, key=state.key)
    state = drafting.on_terms(state.but(**{name: getattr(words, name) for name in _WORDS}), terms, new=False)
    changes = {"state": state, "reason": words.reason, "rule": redactor.json(copy.payload.rule)}
    return replace(copy, payload=copy.payload.model_copy(update=changes)), dict(redactor.found)


def fates(actor: Actor, rulebook: Rulebook, realm_id: UUID, copies: Sequence[Copy], *, since: int) -> list[Fate]:
    """What would become of each. `since` is the ledger's length before the archive's first entry came."""
    rows = list(Memory.objects.filter(CURRENT, realm_id=realm_id, id__in={one.state.id for one in copies}))
    last = {row.id: (row.known_from, State.model_validate(row)) for row in rows}
    entries = Entry.objects.filter(realm_id=realm_id, memory_id__in=last, payload__isnull=False)
    resident = set(entries.filter(number__lte=since).values_list("memory_id", flat=True))
    # One act can leave several entries for a memory at one time, so the time alone does not tell them apart.
    latest = entries.filter(recorded_at__in={row.known_from for row in rows})
    seen = {_mark(one.recorded_at, one.action, Payload.model_validate_json(one.payload or "").state) for one in latest}

    def fate(copy: Copy) -> Fate:
        state = copy.state
        if state.id not in last:
            return "refused" if _refuses(actor, rulebook, "create", state) else "created"
        known_from, before = last[state.id]
        if (before.scope, before.created_at) != (state.scope, state.created_at):
            return "conflicting"
        if copy.recorded_at < known_from or _mark(copy.recorded_at, copy.action, state) in seen:
            return "known"
        deleted = state.standing == Standing.DELETED
        change: Action = "delete" if deleted else "supersede" if state.valid_to != before.valid_to else "update"
        if state.id in resident and _refuses(actor, rulebook, change, before):
            return "refused"
        return "refused" if not deleted and _refuses(actor, rulebook, "create", state) else "added"

    found: list[Fate] = []
    for copy in copies:
        found.append(fate(copy))
        if found[-1] in ("created", "added"):
            last[copy.state.id] = (copy.recorded_at, copy.state)
    return found


def transcribe(actor: Actor, rulebook: Rulebook, realm_id: UUID, copies: Sequence[Copy], *, since: int) -> list[Fate]:
    """Call in a transaction, and store the passages in the same one."""
    ledger = Ledger(realm_id)
    found = fates(actor, rulebook, realm_id, copies, since=since)
    for copy, fate in zip(copies, found, strict=True):
        if fate in ("created", "added"):
            payload = copy.payload.model_copy(update={"imported_by": actor.signature})
            ledger.transcribe(copy.by, copy.recorded_at, copy.action, payload)
    ledger.flush()
    return found


def contested(actor: Actor, realm_id: UUID, *, after: UUID, count: int) -> list[UUID]:
    """The slots in which memories that this operation imported meet others, in order."""
    imported = sql(
        "EXISTS (SELECT FROM memories_entry e WHERE memory_id = m.id AND strpos(payload, %s) > 0)",
        str(actor.operation_id),
    )
    accepted = sql("realm_id = %s AND known_to IS NULL AND standing = 'accepted'", realm_id)
    found = sql(
        """SELECT slot FROM (
               SELECT slot FROM memories_memory WHERE %s AND slot > %s GROUP BY slot HAVING count(*) > 1 ORDER BY slot
           ) s WHERE (SELECT count(DISTINCT %s) FROM memories_memory m WHERE %s AND m.slot = s.slot) = 2
           ORDER BY slot LIMIT %s""",
        *(accepted, after, imported, accepted, count),
    ).fetch()
    return [slot for (slot,) in found]


def settle(actor: Actor, realm_id: UUID, slots: Collection[UUID]) -> int:
    """Decides between their members, as if all had been written here. Counts the entries that this takes."""
    act = LedgerWrite(actor, realm_id)
    count = 0
    members = Memory.objects.filter(CURRENT, realm_id=realm_id, slot__in=slots, standing=Standing.ACCEPTED)
    for row in list(members.order_by("slot", "valid_from").distinct("slot")):
        slot = placement.load_slot(realm_id, State.model_validate(row), since=row.valid_from)
        changes = ledger_writes.consequences(slot.members, placement.settled(slot), subject=realm_id, action="")
        count += len(act.append(changes, _SETTLED, reason="An imported memory competes with it."))
    return count


def _mark(recorded_at: datetime, action: str, state: State) -> tuple[datetime, str, str]:
    """Without what redaction and retention may have changed."""
    return recorded_at, action, state.model_dump_json(exclude={*_WORDS, "expires_at", "sightings", "sources"})


def _refuses(actor: Actor, rulebook: Rulebook, action: Action, state: State) -> bool:
    return _verdict(actor, rulebook, action, state).effect == Effect.REFUSE


def _verdict(actor: Actor, rulebook: Rulebook, action: Action, state: State) -> Verdict:
    """An admin could approve whatever is held, and sign whatever the defaults refuse, so only a rule can refuse."""
    confidence = state.confidence if action == "create" else None
    write = Write(action, actor.role, state.origin, state.scope, state.namespace, state.kind, confidence)
    return decide(rulebook, replace(write, for_sign_off=True))
