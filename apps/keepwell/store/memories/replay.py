"""Reads memories' histories again, leaving some entries out. Nothing here touches the database.

An entry holds a whole memory, so what it did is its difference from the entry before. Evidence is followed piece by
piece, since splits and merges move it between memories.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID, uuid5

from keepwell.core.shapes import JsonObject
from keepwell.store.memories import conflicts, placement
from keepwell.store.memories.state import STATEMENT, Sighting, Standing, State

UNDONE = "undone"
REJOINED = "rejoined"
ROLLED_BACK = "rolled_back"

_WORDING = STATEMENT | {"entities", "offset_seconds"}
_WORDS = {"text", "value", "episode", "procedure"}
_DRAWN_FROM_TEXT = {"relations", "entities", "occurred_start", "occurred_end"}
_CORRECTING = {"corrected", "expired", "approved"}
_KEEPING_EVIDENCE = {"repeated", "flagged", "superseded", "reinstated", "merged", "deleted", "restored", UNDONE}
_OPEN: dict[str, Any] = {"closed": False, "valid_to": None, "superseded_by": None}


@dataclass(frozen=True)
class Step:
    action: str
    state: State
    observed_at: datetime | None = None
    left_out: bool | None = None
    """None if no undo has ever considered it."""
    derived: bool = False
    """An undo wrote it, from the other entries, so it adds nothing to them."""


@dataclass
class _Evidence:
    said: Sighting
    filed_at: datetime
    """Its time on the ledger, which a correction that is left out may have changed."""
    counts: bool
    verified_at: datetime
    sources: tuple[JsonObject, ...] = ()
    weight: int = 1


@dataclass
class Line:
    """One memory: as the ledger has it, and as it is without the entries that are left out."""

    actual: State
    kept: State
    evidence: list[_Evidence] = field(default_factory=list)
    touched: bool = False
    vouched: bool = False
    """Someone else rewrote it or brought it back, so it stands without evidence."""
    verified_at: datetime | None = None
    unflagged: set[UUID] = field(default_factory=set)
    undone: bool = False
    """Whether its latest entry is an undo's."""
    accepted: bool = False
    """Whether it ever was."""

    @property
    def void(self) -> bool:
        return not self.vouched and not any(one.counts for one in self.evidence)

    @property
    def reworded(self) -> bool:
        return not _alike(self.kept, self.actual)


def replayed(steps: Iterable[Step]) -> dict[UUID, Line]:
    """The steps are in the ledger's order, and cover every memory that has traded evidence with one of theirs."""
    replay = _Replay()
    for step in steps:
        replay.take(step)
    for line in replay.lines.values():
        if line.kept.closed:
            replay.pass_over_void_successors(line)
    return replay.lines


def outcome(line: Line) -> State:
    """Of a line that is not void. When it held is for its slot to settle."""
    kept = line.kept
    actual = line.actual
    evidence = [one for one in line.evidence if one.counts] or [
        replace(one, sources=(), weight=1) for one in line.evidence[:1]
    ]
    said = placement.thinned({one.said for one in evidence} or kept.sightings)
    if kept.closed and kept.valid_to:
        said = tuple(one for one in said if one.at <= kept.valid_to) or said[:1]
    elif not actual.closed and actual.superseded_by and actual.valid_to and not line.reworded:
        kept = kept.but(valid_to=actual.valid_to, superseded_by=actual.superseded_by)
    best = conflicts.strongest(said)
    flags = () if line.reworded or kept.standing == Standing.DELETED else actual.conflicts_with
    verified = [one.verified_at for one in evidence] + ([line.verified_at] if line.verified_at else [])
    return kept.but(
        version=actual.version,
        sightings=said,
        sources=placement.cited(source for one in evidence for source in one.sources),
        evidence_count=sum(one.weight for one in evidence) or 1,
        valid_from=said[0].at,
        origin=best.origin,
        confidence=max(one.confidence for one in said),
        expires_at=best.expires_at,
        last_verified_at=max(verified, default=kept.last_verified_at),
        conflicts_with=tuple(other for other in flags if other not in line.unflagged),
    )


class _Replay:
    def __init__(self) -> None:
        self.lines: dict[UUID, Line] = {}
        self._absorbing: dict[UUID, tuple[Line, bool]] = {}
        self._together: list[Line] = []
        self._heard: set[Sighting] = set()

    def take(self, step: Step) -> None:
        state = step.state
        if self._together and self._together[0].actual.updated_at != state.updated_at:
            self._together = []
        if step.action == ROLLED_BACK:
            # It may have gone back over this memory's half of a merge.
            self._absorbing.pop(state.id, None)
        if line := self.lines.get(state.id):
            self._follow(line, step)
        else:
            line = self.lines[state.id] = self._begun(step)
        line.actual = state
        line.undone = step.action == UNDONE
        line.touched |= step.left_out is not None or step.derived
        line.accepted |= line.kept.standing == Standing.ACCEPTED
        self._together.append(line)
        self._heard.update(state.sightings)

    def pass_over_void_successors(self, line: Line) -> None:
        """What replaced the void successor has replaced this one."""
        passed = {line.kept.id}
        while line.kept.superseded_by and (successor := self.lines.get(line.kept.superseded_by)):
            line.touched |= successor.touched
            if not successor.void:
                return
            inherits = successor.kept.closed and successor.kept.superseded_by not in passed
            passed.add(successor.kept.id)
            line.kept = line.kept.but(**(_closure(successor.kept) if inherits else _OPEN))

    def _begun(self, step: Step) -> Line:
        state = step.state
        line = Line(state, state if state.closed and step.action != "split" else state.but(**_OPEN))
        if step.action == "split":
            self._split_off(line, step)
        # An offshoot that this replay has not come upon is no longer called for, unless its parent was purged.
        needless = step.derived and any(_offshoot_id(parent, state) == state.id for parent in self._born_with(state))
        if not line.evidence and not needless:
            line.evidence = _evidence(step, state.sightings, state.sources)
            line.evidence[0].weight = max(1, state.evidence_count - len(state.sightings) + 1)
            line.kept = line.kept.but(metadata={}) if step.left_out else line.kept
        return line

    def _born_with(self, state: State) -> list[UUID]:
        return [id_ for id_, line in self.lines.items() if line.actual.created_at == state.created_at]

    def _split_off(self, line: Line, step: Step) -> None:
        state = step.state
        first = state.sightings[0].at
        last = state.sightings[-1].at
        for parent in self._together:
            if _alike(parent.actual, state):
                stays = {one.at for one in parent.actual.sightings}
                moves = {one.filed_at for one in parent.evidence if first <= one.filed_at <= last} - stays
                if moves:
                    line.evidence += [one for one in parent.evidence if one.filed_at in moves]
                    parent.evidence = [one for one in parent.evidence if one.filed_at not in moves]
                    closure = _closure(state) if state.closed and parent.kept.closed else _OPEN
                    line.kept = parent.kept.but(id=state.id, **closure)
                    line.touched = parent.touched
                    line.vouched = parent.vouched
                    parent.kept = parent.kept if parent.actual.closed else parent.kept.but(**_OPEN)

    def _follow(self, line: Line, step: Step) -> None:
        before = line.actual
        state = step.state
        if step.action in ("merged", REJOINED) and (
            heir := state.superseded_by and self.lines.get(state.superseded_by)
        ):
            self._merge(line, heir, step)
        elif step.action == "repeated" and state.id in self._absorbing:
            self._absorb(line, step)
        elif step.action == "repeated":
            self._repeat(line, step)
        else:
            if step.action in _CORRECTING:
                _correct_evidence(line, step)
            else:
                _replace_evidence(line, step, self._heard)
            if step.left_out and step.action == "flagged":
                line.unflagged |= {*state.conflicts_with} - {*before.conflicts_with}
            if not (step.left_out or step.derived):
                self._apply(line, step)

    def _merge(self, line: Line, heir: Line, step: Step) -> None:
        line.touched = heir.touched = line.touched or heir.touched or step.left_out is not None
        state = step.state
        if step.action != REJOINED:
            # Consolidation's, or a review's. It rests on what both memories then said.
            stands = not (step.left_out or line.void or line.reworded or heir.reworded or (state.closed and heir.void))
            self._absorbing[heir.kept.id] = (line, stands)
            if stands:
                line.kept = line.kept.but(standing=state.standing, **_closure(state))
        elif not step.left_out and _alike(line.kept, heir.kept) and heir.kept.standing == Standing.ACCEPTED:
            heir.evidence = [*heir.evidence, *line.evidence]
            line.evidence = []
            heir.vouched = heir.vouched or line.vouched
            line.vouched = False
            closure = _closure(line.kept) if line.kept.closed else {}
            heir.kept = heir.kept.but(metadata=heir.kept.metadata | line.kept.metadata, **closure)

    def _absorb(self, heir: Line, step: Step) -> None:
        line, stands = self._absorbing.pop(step.state.id)
        if stands:
            heir.evidence += map(replace, line.evidence)
            taken = {name: value for name, value in line.kept.metadata.items() if name in step.state.metadata}
            heir.kept = heir.kept.but(metadata=heir.kept.metadata | taken)

    def _repeat(self, line: Line, step: Step) -> None:
        before = line.actual
        state = step.state
        # One that is exactly like an earlier one leaves no sighting of its own.
        said = [one for one in state.sightings if one not in before.sightings]
        said = said or [one for one in state.sightings if one.at == step.observed_at]
        said = said or [state.sightings[-1].model_copy(update={"at": step.observed_at or state.valid_from})]
        evidence = _evidence(step, said[-1:], [one for one in state.sources if one not in before.sources])
        if not step.left_out and (line.reworded or line.kept.standing == Standing.DELETED):
            line = self._offshoot(line, state)
        line.evidence += evidence
        if not step.left_out:
            line.kept = line.kept.but(
                standing=state.standing, metadata=carried(line.kept.metadata, before.metadata, state.metadata)
            )

    def _offshoot(self, line: Line, state: State) -> Line:
        """It repeated words that only an entry left out had put there, so it would have been a memory of its own."""
        id_ = _offshoot_id(state.id, state)
        new = state.but(id=id_, metadata={}, conflicts_with=(), **_OPEN)
        return self.lines.setdefault(id_, Line(new, new, touched=True))

    def _apply(self, line: Line, step: Step) -> None:
        before = line.actual
        state = step.state
        changed = set(state.differences(before))
        names = changed & _WORDING
        if "text" in names:
            names |= _DRAWN_FROM_TEXT
        elif line.kept.text != before.text:
            names -= _DRAWN_FROM_TEXT
        names |= changed & {"standing"} | ({"standing"} if step.action == "deleted" else set())
        fields = {name: getattr(state, name) for name in names}
        successor = self.lines.get(state.superseded_by) if state.superseded_by else None
        if state.closed and changed & _OPEN.keys() and not (successor and successor.reworded):
            by_rival = before.closed and step.action == "superseded"
            fields |= {} if by_rival else _closure(state)
        elif before.closed and not state.closed:
            fields |= _OPEN
        line.kept = line.kept.but(**fields, metadata=carried(line.kept.metadata, before.metadata, state.metadata))
        if "last_verified_at" in changed:
            line.verified_at = state.last_verified_at
        brought_back = line.undone and before.standing == Standing.DELETED != state.standing
        line.vouched |= brought_back or (step.action == "corrected" and bool(changed & _WORDS))


def carried(kept: JsonObject, before: JsonObject, after: JsonObject) -> JsonObject:
    """`kept`, with what changed from `before` to `after`."""
    left = {name: value for name, value in kept.items() if name in after or name not in before}
    return left | {name: value for name, value in after.items() if name not in before or before[name] != value}


def _offshoot_id(parent: UUID, state: State) -> UUID:
    return uuid5(parent, state.statement(parent).hex)


def _alike(one: State, other: State) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in (*STATEMENT, "scope", "app"))


def _closure(state: State) -> dict[str, Any]:
    return {name: getattr(state, name) for name in _OPEN}


def _evidence(step: Step, sightings: Iterable[Sighting], sources: Iterable[JsonObject] = ()) -> list[_Evidence]:
    made = [_Evidence(one, one.at, not step.left_out, min(one.at, step.state.updated_at)) for one in sightings]
    for first in made[:1]:
        first.sources = tuple(sources)
    return made


def _correct_evidence(line: Line, step: Step) -> None:
    """A correction sets a field of every sighting at once."""
    before = line.actual
    state = step.state
    said: dict[str, Any] = {}
    for name in ("at", "origin", "confidence", "expires_at"):
        old, new = ({getattr(one, name) for one in which.sightings} for which in (before, state))
        rewritten = name == "origin" and before.text != state.text
        if len(new) == 1 and (old != new or rewritten):
            [said[name]] = new
    for one in line.evidence:
        one.filed_at = said.get("at", one.filed_at)
        if not step.left_out:
            one.said = one.said.model_copy(update=said)


def _replace_evidence(line: Line, step: Step, heard: Collection[Sighting]) -> None:
    """For an entry that sets a memory whole, or brings evidence from a memory that has since been purged."""
    before = line.actual
    state = step.state
    gained = [one for one in state.sightings if one not in before.sightings]
    if step.action in _KEEPING_EVIDENCE:
        gained = [one for one in gained if one not in heard]
    elif not step.left_out:
        if state.sightings != before.sightings:
            line.evidence = [one for one in line.evidence if one.said in state.sightings or not one.counts]
        if state.sources != before.sources:
            added = tuple(one for one in state.sources if one not in before.sources)
            for one in line.evidence:
                left = tuple(source for source in one.sources if source in state.sources)
                if left != one.sources:
                    one.sources = (*left, *added)
                    added = ()
            if gained:
                line.evidence += _evidence(step, gained, added)
    known = {moment for one in line.evidence for moment in (one.filed_at, one.said.at)}
    line.evidence += _evidence(step, [one for one in gained if one.at not in known])
