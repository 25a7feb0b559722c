"""Works out what memories would be if some ledger entries had never been written. Nothing here uses the database.

An entry holds a whole memory, so what it did is its difference from the entry before. The replay applies that
difference for each entry that is not left out. Evidence is followed piece by piece, since splits and merges move it
between memories.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID, uuid5

from keepwell.core.shapes import JsonObject
from keepwell.store.memories import conflicts, placement
from keepwell.store.memories.state import STATEMENT, Sighting, Standing, State

# These are the actions of the entries that an undo writes, that make two duplicates one memory again, and that
# restoring a snapshot writes.
UNDONE = "undone"
REJOINED = "rejoined"
ROLLED_BACK = "rolled_back"

_WORDING = STATEMENT | {"entities", "offset_seconds"}
_CONTENT = {"text", "value", "episode", "procedure"}
_DERIVED_FROM_TEXT = {"relations", "entities", "occurred_start", "occurred_end"}
_CORRECTING_ACTIONS = {"corrected", "expired", "approved"}
_ACTIONS_KEEPING_EVIDENCE = {"repeated", "flagged", "superseded", "reinstated", "merged", "deleted", "restored", UNDONE}
_NO_ENDING: dict[str, Any] = {"closed": False, "valid_to": None, "superseded_by": None}


@dataclass(frozen=True)
class Step:
    """A step is one ledger entry, with what undos have said about it."""

    action: str
    state: State
    observed_at: datetime | None = None
    left_out: bool | None = None
    """This is None if no undo has ever considered the entry."""
    derived: bool = False
    """An undo worked this entry out from the others, so it adds nothing to them."""


@dataclass
class _Evidence:
    """A piece of evidence is one sighting with its sources. It `counts` unless its entry is left out."""

    said: Sighting
    ledger_time: datetime
    """Its time as the ledger has it. That differs from `said.at` if a correction of the time is left out."""
    counts: bool
    verified_at: datetime
    sources: tuple[JsonObject, ...] = ()
    weight: int = 1
    """How much of `evidence_count` it accounts for, since a memory keeps only some of its sightings."""


@dataclass
class History:
    """Follows one memory: `actual` is as the ledger has it, and `replayed` is without the entries that are left out."""

    actual: State
    replayed: State
    evidence: list[_Evidence] = field(default_factory=list)
    touched: bool = False
    """An undo has had a part in this memory, or in one that it depends on, so the two states may differ."""
    vouched: bool = False
    """Someone else rewrote the memory or brought it back, so it stays even without evidence."""
    verified_at: datetime | None = None
    unflagged: set[UUID] = field(default_factory=set)
    """The conflicts that were flagged by entries that are left out."""
    undone: bool = False
    """An undo wrote its latest entry."""
    accepted: bool = False
    """It was accepted at some time in the replay."""

    @property
    def unsupported(self) -> bool:
        """Tells whether the memory would not exist without the entries that are left out."""
        return not self.vouched and not any(one.counts for one in self.evidence)

    @property
    def reworded(self) -> bool:
        """Tells whether the memory says something else in the replay than on the ledger."""
        return not _say_the_same(self.replayed, self.actual)


def replay_histories(steps: Iterable[Step]) -> dict[UUID, History]:
    """Returns the history of each memory, by id.

    The steps must be in the ledger's order, and must cover every memory that has exchanged evidence with one of them.
    """
    replay = _Replay()
    for step in steps:
        replay.take(step)
    for history in replay.histories.values():
        if history.replayed.closed:
            replay.skip_unsupported_successors(history)
    return replay.histories


def outcome(history: History) -> State:
    """Returns the final state of a memory that still has support. Settling its slot then decides when it held."""
    replayed = history.replayed
    actual = history.actual
    evidence = [one for one in history.evidence if one.counts]
    if not evidence:
        # Someone has vouched for it. It keeps its first sighting, without the sources that were left out.
        evidence = [replace(one, sources=(), weight=1) for one in history.evidence[:1]]
    said = placement.capped_sightings({one.said for one in evidence} or replayed.sightings)
    if replayed.closed and replayed.valid_to:
        said = tuple(one for one in said if one.at <= replayed.valid_to) or said[:1]
    elif not actual.closed and actual.superseded_by and actual.valid_to and not history.reworded:
        replayed = replayed.but(valid_to=actual.valid_to, superseded_by=actual.superseded_by)
    best = conflicts.strongest(said)
    flags = () if history.reworded or replayed.standing == Standing.DELETED else actual.conflicts_with
    verified = [one.verified_at for one in evidence]
    if history.verified_at:
        verified.append(history.verified_at)
    return replayed.but(
        version=actual.version,
        sightings=said,
        sources=placement.capped_sources(source for one in evidence for source in one.sources),
        evidence_count=sum(one.weight for one in evidence) or 1,
        valid_from=said[0].at,
        origin=best.origin,
        confidence=max(one.confidence for one in said),
        expires_at=best.expires_at,
        last_verified_at=max(verified, default=replayed.last_verified_at),
        conflicts_with=tuple(other for other in flags if other not in history.unflagged),
    )


class _Replay:
    def __init__(self) -> None:
        self.histories: dict[UUID, History] = {}
        # A merge is two entries. Between them, this has the merged memory and whether the merge stands, by survivor.
        self._merging: dict[UUID, tuple[History, bool]] = {}
        # The memories that the current write has changed so far. Its entries share one time.
        self._same_write: list[History] = []
        self._seen: set[Sighting] = set()

    def take(self, step: Step) -> None:
        state = step.state
        if self._same_write and self._same_write[0].actual.updated_at != state.updated_at:
            self._same_write = []
        if step.action == ROLLED_BACK:
            # Restoring a snapshot may have skipped the second entry of a merge into this memory.
            self._merging.pop(state.id, None)
        if history := self.histories.get(state.id):
            self._follow(history, step)
        else:
            history = self._start(step)
            self.histories[state.id] = history
        history.actual = state
        history.undone = step.action == UNDONE
        history.touched |= step.left_out is not None or step.derived
        history.accepted |= history.replayed.standing == Standing.ACCEPTED
        self._same_write.append(history)
        self._seen.update(state.sightings)

    def skip_unsupported_successors(self, history: History) -> None:
        """If the memory's successor would not exist, gives it that one's successor instead, or else reopens it."""
        passed = {history.replayed.id}
        while history.replayed.superseded_by and (successor := self.histories.get(history.replayed.superseded_by)):
            history.touched |= successor.touched
            if not successor.unsupported:
                return
            inherits = successor.replayed.closed and successor.replayed.superseded_by not in passed
            passed.add(successor.replayed.id)
            history.replayed = history.replayed.but(**(_ending_of(successor.replayed) if inherits else _NO_ENDING))

    def _start(self, step: Step) -> History:
        """Starts a history from the first entry of a memory."""
        state = step.state
        history = History(state, state if state.closed and step.action != "split" else state.but(**_NO_ENDING))
        if step.action == "split":
            self._split_off(history, step)
        # An earlier undo may have separated this memory from another. If this replay has not done the same, the
        # memory is needless, unless that other one was purged.
        needless = step.derived and any(
            _separated_id(parent, state) == state.id for parent in self._created_with(state)
        )
        if not history.evidence and not needless:
            history.evidence = _evidence(step, state.sightings, state.sources)
            history.evidence[0].weight = max(1, state.evidence_count - len(state.sightings) + 1)
            if step.left_out:
                history.replayed = history.replayed.but(metadata={})
        return history

    def _created_with(self, state: State) -> list[UUID]:
        return [id_ for id_, history in self.histories.items() if history.actual.created_at == state.created_at]

    def _split_off(self, history: History, step: Step) -> None:
        """Moves evidence to a new memory from the one that the same write split it from."""
        state = step.state
        first = state.sightings[0].at
        last = state.sightings[-1].at
        for parent in self._same_write:
            if _say_the_same(parent.actual, state):
                stays = {one.at for one in parent.actual.sightings}
                moves = {one.ledger_time for one in parent.evidence if first <= one.ledger_time <= last} - stays
                if moves:
                    history.evidence += [one for one in parent.evidence if one.ledger_time in moves]
                    parent.evidence = [one for one in parent.evidence if one.ledger_time not in moves]
                    ending = _ending_of(state) if state.closed and parent.replayed.closed else _NO_ENDING
                    history.replayed = parent.replayed.but(id=state.id, **ending)
                    history.touched = parent.touched
                    history.vouched = parent.vouched
                    if not parent.actual.closed:
                        parent.replayed = parent.replayed.but(**_NO_ENDING)

    def _follow(self, history: History, step: Step) -> None:
        """Takes in any entry of a memory but its first."""
        before = history.actual
        state = step.state
        survivor = self.histories.get(state.superseded_by) if state.superseded_by else None
        if survivor and step.action in ("merged", REJOINED):
            self._merge(history, survivor, step)
        elif step.action == "repeated" and state.id in self._merging:
            self._absorb(history, step)
        elif step.action == "repeated":
            self._repeat(history, step)
        else:
            if step.action in _CORRECTING_ACTIONS:
                _correct_evidence(history, step)
            else:
                _replace_evidence(history, step, self._seen)
            if step.left_out and step.action == "flagged":
                history.unflagged |= {*state.conflicts_with} - {*before.conflicts_with}
            if not (step.left_out or step.derived):
                self._apply(history, step)

    def _merge(self, history: History, survivor: History, step: Step) -> None:
        """Takes in an entry that merges the memory into `survivor`."""
        touched = history.touched or survivor.touched or step.left_out is not None
        history.touched = touched
        survivor.touched = touched
        state = step.state
        if step.action != REJOINED:
            # Consolidation or a review merged them for saying the same, so the merge stands only if they still do.
            stands = not (
                step.left_out
                or history.unsupported
                or history.reworded
                or survivor.reworded
                or (state.closed and survivor.unsupported)
            )
            self._merging[survivor.replayed.id] = (history, stands)
            if stands:
                history.replayed = history.replayed.but(standing=state.standing, **_ending_of(state))
        elif (
            not step.left_out
            and _say_the_same(history.replayed, survivor.replayed)
            and survivor.replayed.standing == Standing.ACCEPTED
        ):
            survivor.evidence = [*survivor.evidence, *history.evidence]
            history.evidence = []
            survivor.vouched = survivor.vouched or history.vouched
            history.vouched = False
            ending = _ending_of(history.replayed) if history.replayed.closed else {}
            survivor.replayed = survivor.replayed.but(
                metadata=survivor.replayed.metadata | history.replayed.metadata, **ending
            )

    def _absorb(self, survivor: History, step: Step) -> None:
        """Takes in the second entry of a merge, in which the survivor gains the other's evidence."""
        history, stands = self._merging.pop(step.state.id)
        if stands:
            survivor.evidence += map(replace, history.evidence)
            taken = {name: value for name, value in history.replayed.metadata.items() if name in step.state.metadata}
            survivor.replayed = survivor.replayed.but(metadata=survivor.replayed.metadata | taken)

    def _repeat(self, history: History, step: Step) -> None:
        before = history.actual
        state = step.state
        # A repeat that is exactly like an earlier one leaves no new sighting, so it is found by its time.
        said = [one for one in state.sightings if one not in before.sightings]
        said = said or [one for one in state.sightings if one.at == step.observed_at]
        said = said or [state.sightings[-1].model_copy(update={"at": step.observed_at or state.valid_from})]
        evidence = _evidence(step, said[-1:], [one for one in state.sources if one not in before.sources])
        if not step.left_out and (history.reworded or history.replayed.standing == Standing.DELETED):
            history = self._separate(history, state)
        history.evidence += evidence
        if not step.left_out:
            history.replayed = history.replayed.but(
                standing=state.standing,
                metadata=with_same_changes(history.replayed.metadata, before.metadata, state.metadata),
            )

    def _separate(self, history: History, state: State) -> History:
        """Returns a history of its own for a repeat that has nothing to repeat in the replay.

        That is so if an entry that is left out had put the words there, or had brought the memory back.
        """
        id_ = _separated_id(state.id, state)
        new = state.but(id=id_, metadata={}, conflicts_with=(), **_NO_ENDING)
        return self.histories.setdefault(id_, History(new, new, touched=True))

    def _apply(self, history: History, step: Step) -> None:
        """Makes the same change to the replayed state that this entry made to the actual one."""
        before = history.actual
        state = step.state
        changed = set(state.differences(before))
        names = changed & _WORDING
        if "text" in names:
            names |= _DERIVED_FROM_TEXT
        elif history.replayed.text != before.text:
            names -= _DERIVED_FROM_TEXT
        if "standing" in changed or step.action == "deleted":
            names.add("standing")
        fields = {name: getattr(state, name) for name in names}
        successor = self.histories.get(state.superseded_by) if state.superseded_by else None
        if state.closed and changed & _NO_ENDING.keys() and not (successor and successor.reworded):
            by_rival = before.closed and step.action == "superseded"
            if not by_rival:
                fields |= _ending_of(state)
        elif before.closed and not state.closed:
            fields |= _NO_ENDING
        history.replayed = history.replayed.but(
            **fields, metadata=with_same_changes(history.replayed.metadata, before.metadata, state.metadata)
        )
        if "last_verified_at" in changed:
            history.verified_at = state.last_verified_at
        brought_back = history.undone and before.standing == Standing.DELETED and state.standing != Standing.DELETED
        history.vouched |= brought_back or (step.action == "corrected" and bool(changed & _CONTENT))


def with_same_changes(kept: JsonObject, before: JsonObject, after: JsonObject) -> JsonObject:
    """Returns `kept` with the changes that lead from `before` to `after`."""
    left = {name: value for name, value in kept.items() if name in after or name not in before}
    return left | {name: value for name, value in after.items() if name not in before or before[name] != value}


def _separated_id(parent: UUID, state: State) -> UUID:
    """Derives the id of a separated repeat, so that every replay gives it the same one."""
    return uuid5(parent, state.statement(parent).hex)


def _say_the_same(one: State, other: State) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in (*STATEMENT, "scope", "app"))


def _ending_of(state: State) -> dict[str, Any]:
    return {name: getattr(state, name) for name in _NO_ENDING}


def _evidence(step: Step, sightings: Iterable[Sighting], sources: Iterable[JsonObject] = ()) -> list[_Evidence]:
    """Returns a piece of evidence for each sighting. The first one has all the sources."""
    made = [_Evidence(one, one.at, not step.left_out, min(one.at, step.state.updated_at)) for one in sightings]
    if made:
        made[0].sources = tuple(sources)
    return made


def _correct_evidence(history: History, step: Step) -> None:
    """Applies a correction, which sets a field of every sighting at once, to the evidence."""
    before = history.actual
    state = step.state
    said: dict[str, Any] = {}
    for name in ("at", "origin", "confidence", "expires_at"):
        old = {getattr(one, name) for one in before.sightings}
        new = {getattr(one, name) for one in state.sightings}
        rewritten = name == "origin" and before.text != state.text
        if len(new) == 1 and (old != new or rewritten):
            [said[name]] = new
    for one in history.evidence:
        one.ledger_time = said.get("at", one.ledger_time)
        if not step.left_out:
            one.said = one.said.model_copy(update=said)


def _replace_evidence(history: History, step: Step, seen: Collection[Sighting]) -> None:
    """Follows an entry that sets a memory whole, or that brings evidence from a memory that has since been purged."""
    before = history.actual
    state = step.state
    gained = [one for one in state.sightings if one not in before.sightings]
    if step.action in _ACTIONS_KEEPING_EVIDENCE:
        gained = [one for one in gained if one not in seen]
    elif not step.left_out:
        if state.sightings != before.sightings:
            history.evidence = [one for one in history.evidence if one.said in state.sightings or not one.counts]
        if state.sources != before.sources:
            added = tuple(one for one in state.sources if one not in before.sources)
            for one in history.evidence:
                left = tuple(source for source in one.sources if source in state.sources)
                if left != one.sources:
                    one.sources = (*left, *added)
                    added = ()
            if gained:
                history.evidence += _evidence(step, gained, added)
    known = {moment for one in history.evidence for moment in (one.ledger_time, one.said.at)}
    history.evidence += _evidence(step, [one for one in gained if one.at not in known])
