"""One step of tidying: merges, contradictions, staleness and expiry, for a batch of a shelf's changed memories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keepwell.core.actor import Origin
from keepwell.store.actions.consolidating import Upkeep
from keepwell.store.memories import repeats
from keepwell.store.memories.clocks import IN_FORCE, Status, clocks_for
from keepwell.store.memories.state import State
from keepwell.writing.consolidation import backlog, clues
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.clashes import Clash, answer, clash
from keepwell.writing.consolidation.models import Watched
from keepwell.writing.consolidation.time_budget import Shift
from keepwell.writing.extraction.sameness import gist, same

BATCH = 200
RIVALS = 8
# More statements than this that differ only in an amount are a series of readings, not a disagreement.
AMOUNTS = 3
# The ledger is locked for the whole project while these are written.
FINDINGS_EACH_TURN = 20


@dataclass(frozen=True)
class Finding:
    one: State
    other: State
    clash: Clash | None = None
    """Without one, `other` is to be merged into `one`."""


def tidy(shift: Shift, shelf: ScopeNamespace) -> bool:
    """False if nothing was waiting. Every write rechecks what it rests on, so a repeated step changes nothing."""
    batch = list(shelf.waiting(Watched.Stage.TIDY).order_by("entry")[:BATCH])
    if not batch:
        return False
    clocks = clocks_for(shift.actor)
    ids = [one.memory_id for one in batch]
    states = shelf.current(ids)
    in_force = [state for state in states if clocks.status(state) in IN_FORCE]
    with shift.step():
        backlog.hold(shelf.realm_id)
        clues.refile(shelf, ids, in_force)
    findings = list(_findings(shelf, in_force))
    for start in range(0, len(findings), FINDINGS_EACH_TURN):
        with shift.step():
            _write(shift, shelf, findings[start : start + FINDINGS_EACH_TURN])
    aged = [state for state in states if clocks.status(state) in (Status.STALE, Status.EXPIRED)]
    flagged = _flagged_against(shelf, states, in_force)
    with shift.step():
        if aged or flagged:
            upkeep = Upkeep(shift.actor, shelf.realm_id, [*aged, *flagged])
            upkeep.mark([state.id for state in aged], clocks)
            upkeep.unflag([state.id for state in flagged], {state.id for state in states} - {s.id for s in in_force})
        backlog.hold(shelf.realm_id)
        backlog.wake_former_shelves(shelf, ids)
        backlog.tidied(batch, states, clocks)
    return True


def compare(one: State, other: State) -> Finding | None:
    if (one.kind, one.app) != (other.kind, other.app) or (one.key and other.key) or one.episode or other.episode:
        return None
    dated_alike = (one.occurred_start, one.occurred_end) == (other.occurred_start, other.occurred_end)
    if same(gist(one.text), gist(other.text)):
        first, second = sorted((one, other), key=lambda state: (-state.origin.rank, state.valid_from, state.created_at))
        merges = [Finding(kept, lost) for kept, lost in [(first, second), (second, first)] if _absorbs(kept, lost)]
        return merges[0] if merges and dated_alike else None
    if one.kind != "semantic" or not (found := clash(one.text, other.text)):
        return None
    if one.claim and other.claim and (one.claim.question == other.claim.question or answer(one.text)):
        return None  # the gate has weighed their claims
    if not dated_alike:
        return Finding(one, other, Clash.POSSIBLE) if answer(one.text) else None
    return Finding(one, other, found)


def _absorbs(kept: State, lost: State) -> bool:
    """Whether nothing would go missing if only `kept` remained."""
    relations = [{(one.question, one.stance) for one in state.relations} for state in (kept, lost)]
    return (
        Origin.ADMIN not in (kept.origin, lost.origin)
        and kept.origin.rank >= lost.origin.rank
        and not (lost.key or lost.value is not None or lost.procedure or kept.key)
        and repeats.at_one_time(lost, kept)
        and (repeats.has_borrowed_metadata(lost) or lost.metadata in ({}, kept.metadata))
        and relations[1] <= relations[0]
        and (kept.expires_at is None) == (lost.expires_at is None)
    )


def _findings(shelf: ScopeNamespace, changed: Sequence[State]) -> Iterator[Finding]:
    keys = {state.id: clues.comparing(shelf, state) for state in changed}
    filed = clues.latest((key for own in keys.values() for key in own.values()), each=RIVALS)
    pairs = dict.fromkeys(
        tuple(sorted((memory_id, other)))
        for memory_id, own in keys.items()
        for sort, key in own.items()
        if sort != "amount" or len(filed[key]) <= AMOUNTS
        for other in reversed(filed[key])
        if other != memory_id
    )
    known = {state.id: state for state in changed}
    known |= {state.id: state for state in shelf.current({id_ for pair in pairs for id_ in pair} - known.keys())}
    for one, other in pairs:
        if one in known and other in known and (finding := compare(known[one], known[other])):
            noted = one in known[other].conflicts_with and other in known[one].conflicts_with
            if not (noted and finding.clash == Clash.POSSIBLE):
                yield finding


def _write(shift: Shift, shelf: ScopeNamespace, findings: Sequence[Finding]) -> None:
    upkeep = Upkeep(shift.actor, shelf.realm_id, [state for found in findings for state in (found.one, found.other)])
    for found in findings:
        if found.clash:
            upkeep.contradict(found.one.id, found.other.id, certain=found.clash == Clash.CERTAIN)
        else:
            upkeep.merge(found.other.id, into=found.one.id)


def _flagged_against(shelf: ScopeNamespace, states: Sequence[State], in_force: Sequence[State]) -> list[State]:
    """Those whose flag may point at a memory that has ended with no word to them.

    An expiry tells nobody, and an admin's memory does not carry the flag that points at it.
    """
    ended = [state for state in states if state not in in_force]
    others = {other for state in ended for other in state.conflicts_with}
    admins = [key for state in ended if state.origin == Origin.ADMIN for key in clues.comparing(shelf, state).values()]
    others |= {other for filed in clues.latest(admins, each=RIVALS).values() for other in filed} if admins else set()
    return shelf.current(others)
