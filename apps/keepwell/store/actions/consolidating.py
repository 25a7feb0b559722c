"""The ledger writes that consolidation needs. Each checks, under the ledger's lock, that its reasons still hold."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from keepwell.core.actor import Actor, Origin
from keepwell.store.actions import correcting, drafting
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.actions.placing import BatchWriter, Draft
from keepwell.store.actions.withdrawal import withdraw
from keepwell.store.memories import conflicts, placement
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import Entry
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.decisions import Refused, record_of, write_on
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Action, Effect
from keepwell.store.policy.verdicts import Verdict, decide, strictest

_ROUTINE = Verdict(Effect.ALLOW, "built-in:upkeep")
_STATUS_REASONS = {
    Status.STALE: "Nobody has repeated or verified it for a long time.",
    Status.EXPIRED: "Its time has run out.",
}


class ConsolidationWriter:
    """Writes consolidation's findings. Constructing one locks the ledger, so do it inside a transaction.

    A memory that has changed since consolidation read it, as `seen`, is left alone.
    """

    def __init__(self, actor: Actor, realm_id: UUID, seen: Iterable[State]) -> None:
        self._actor = actor
        self._rulebook = rulebook_of(actor)
        self._writer = LedgerWrite(actor, realm_id)
        versions = {state.id: state.version for state in seen}
        self._states = {one.id: one for one in self._writer.current(versions) if one.version == versions[one.id]}

    def unchanged(self, memory_ids: Iterable[UUID]) -> bool:
        return self._states.keys() >= set(memory_ids)

    def merge(self, memory_id: UUID, *, into: UUID) -> None:
        """Merges one memory into another, which takes its evidence and holds from when either was first said."""
        pair = self._in_force(memory_id, into)
        if not pair:
            return
        absorbed, kept = pair
        verdict = strictest(
            [self._verdict("supersede", absorbed, kept.origin), self._verdict("update", kept, kept.origin)]
        )
        if verdict.effect != Effect.ALLOW:
            return
        combined = placement.with_evidence(kept, absorbed).but(
            evidence_count=kept.evidence_count + absorbed.evidence_count,
            valid_from=min(kept.valid_from, absorbed.valid_from),
        )
        self._append(
            [Change("merged", absorbed, _ended(absorbed, absorbed.valid_from, kept))], verdict, "Another says the same."
        )
        combined = combined.but(conflicts_with=self._states[into].conflicts_with)
        changes = correcting.entries_for(self._writer.realm_id, self._states[into], combined, action="repeated")
        self._append(changes, verdict, "It takes the evidence of a memory that said the same.")

    def contradict(self, one_id: UUID, other_id: UUID, *, certain: bool) -> None:
        """Lets the stronger of two memories supersede the other, if the contradiction is `certain`.

        Otherwise, or if they tie, or if the weaker may not be superseded, both are flagged as being in conflict.
        """
        pair = self._in_force(one_id, other_id)
        if not pair:
            return
        loser, winner = sorted(pair, key=_rank)
        # Only the caller may replace a memory with a key. And a loser would not come back when its winner expires.
        replaceable = loser.origin != Origin.ADMIN and not loser.key and winner.expires_at is None
        verdict = self._verdict("supersede", loser, winner.origin)
        if certain and replaceable and _rank(loser) < _rank(winner) and verdict.effect == Effect.ALLOW:
            change = Change("superseded", loser, _ended(loser, _superseded_at(loser, winner), winner))
            self._append([change], verdict, "Something newer, or of higher origin, contradicts it.")
            return
        flags = [
            Change("flagged", state, state.but(conflicts_with=tuple(sorted({*state.conflicts_with, rival.id}))))
            for state, rival in [(loser, winner), (winner, loser)]
            if state.origin != Origin.ADMIN and rival.id not in state.conflicts_with
        ]
        self._append(flags, _ROUTINE, "It may contradict another memory.")

    def unflag(self, memory_ids: Iterable[UUID], ended: Collection[UUID]) -> None:
        """Takes off these memories their conflicts with those that have `ended`."""
        states = [self._states[memory_id] for memory_id in memory_ids if memory_id in self._states]
        changes = [
            Change("flagged", one, one.but(conflicts_with=tuple(id_ for id_ in one.conflicts_with if id_ not in ended)))
            for one in states
            if not set(one.conflicts_with).isdisjoint(ended)
        ]
        self._append(changes, _ROUTINE, "What it contradicted has ended.")

    def mark(self, memory_ids: Collection[UUID], clocks: Clocks) -> None:
        """Records, once, that a memory has become stale or has expired. Its status does not depend on the entry."""
        entries = Entry.objects.filter(
            realm_id=self._writer.realm_id, memory_id__in=memory_ids, action__in=list(_STATUS_REASONS)
        )
        marked = {(e.memory_id, e.action): e.recorded_at for e in entries.defer("payload").order_by("number")}
        states = [self._states[memory_id] for memory_id in memory_ids if memory_id in self._states]
        for status, reason in _STATUS_REASONS.items():
            changes = []
            for state in states:
                since = state.last_verified_at if status == Status.STALE else state.expires_at
                noted = marked.get((state.id, status))
                # An observation goes stale or expires with its evidence, and is then rebuilt instead.
                derived = state.kind == "observation" and state.sources
                if clocks.status(state) == status and not derived and not (noted and since and noted >= since):
                    changes.append(Change(status.value, state, state))
            self._append(changes, _ROUTINE, reason)

    def observe(self, new: Draft, *, replacing: UUID | None) -> UUID | None:
        """Writes or revises an observation, and returns its id.

        // Returns None if policy refuses it. The caller stores its passages.
        """
        old = self._states.get(replacing) if replacing else None
        verdict = strictest(decide(self._rulebook, replace(new.write, action=one)) for one in ("create", "update"))
        if old and old.standing == Standing.ACCEPTED and verdict.effect == Effect.ALLOW:
            kept = {name: getattr(old, name) for name in ("id", "created_by", "created_at", "metadata")}
            after = drafting.with_policy_expiry(new.state.but(**kept), verdict, new=True)
            record_of(self._actor, replace(new.write, action="update"), verdict, old.id).save()
            self._append([Change("revised", old, after)], verdict, "Its evidence has changed.")
            return old.id
        if old:
            self.withdraw(old.id)
        try:
            with BatchWriter(self._actor, self._rulebook, self._writer.realm_id, [new]) as batch:
                return batch.submit(new).memory.id
        except Refused as refusal:
            refusal.decision.save()
            return None
        finally:
            # That batch appended through a writer of its own, so the ledger's head must be read again.
            self._writer = LedgerWrite(self._actor, self._writer.realm_id)

    def withdraw(self, memory_id: UUID) -> None:
        if state := self._states.pop(memory_id, None):
            withdraw(self._writer, [state], reason="Its evidence no longer supports it.")

    def _in_force(self, *memory_ids: UUID) -> list[State] | None:
        """Returns the memories if all of them are unchanged and in force, and otherwise None."""
        states = [self._states[memory_id] for memory_id in memory_ids if memory_id in self._states]
        holding = [state for state in states if Clocks().status(state) in IN_FORCE]
        return holding if len(holding) == len(memory_ids) else None

    def _verdict(self, action: Action, target: State, origin: Origin) -> Verdict:
        return decide(self._rulebook, write_on(self._actor, action, target, origin=origin))

    def _append(self, changes: Sequence[Change], verdict: Verdict, reason: str) -> None:
        if changes:
            self._writer.tick()
            written = self._writer.append(changes, verdict, reason=reason)
            self._states |= {id_: state for id_, state in written.items() if id_ in self._states}


def _rank(state: State) -> tuple[int, datetime, int, float]:
    return conflicts.rank(conflicts.strongest(state.sightings))


def _superseded_at(loser: State, winner: State) -> datetime:
    if winner.origin != loser.origin:
        return max(loser.valid_from, winner.valid_from)
    return next((one.at for one in winner.sightings if one.at >= loser.sightings[-1].at), loser.valid_from)


def _ended(state: State, at: datetime, successor: State) -> State:
    """Returns the state superseded at this time, without its later sightings."""
    said = tuple(one for one in state.sightings if one.at <= at) or state.sightings[:1]
    return state.but(sightings=said, valid_to=at, superseded_by=successor.id, closed=True, conflicts_with=())
