"""Tidies a batch of changed memories: merges repeats, flags contradictions, and marks what is stale or expired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keepwell.core.actor import Origin
from keepwell.store.actions.consolidating import ConsolidationWriter
from keepwell.store.memories import repeats
from keepwell.store.memories.clocks import IN_FORCE, Status, clocks_for
from keepwell.store.memories.state import State
from keepwell.writing.consolidation import backlog, lookup_keys
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.clashes import Clash, answer, clash
from keepwell.writing.consolidation.models import Watched
from keepwell.writing.consolidation.time_budget import TimeBudget
from keepwell.writing.extraction.sameness import gist, same

BATCH = 200
MATCHES_PER_KEY = 8
# More statements than this that differ only in an amount are a series of readings, not a disagreement.
AMOUNTS = 3
# The ledger is locked for the whole project while these are written.
FINDINGS_PER_TRANSACTION = 20


@dataclass(frozen=True)
class Finding:
    one: State
    other: State
    clash: Clash | None = None
    """If this is None, `other` is to be merged into `one`."""


def tidy(budget: TimeBudget, scope_namespace: ScopeNamespace) -> bool:
    """Tidies one batch, and returns False if nothing was waiting.

    Every write checks again what it rests on, so a repeated step changes nothing.
    """
    batch = list(scope_namespace.waiting(Watched.Stage.TIDY).order_by("entry")[:BATCH])
    if not batch:
        return False
    clocks = clocks_for(budget.actor)
    ids = [row.memory_id for row in batch]
    states = scope_namespace.current(ids)
    in_force = [state for state in states if clocks.status(state) in IN_FORCE]
    with budget.step():
        backlog.lock_realm(scope_namespace.realm_id)
        lookup_keys.replace_keys(scope_namespace, ids, in_force)
    findings = list(_findings(scope_namespace, in_force))
    for start in range(0, len(findings), FINDINGS_PER_TRANSACTION):
        with budget.step():
            _write(budget, scope_namespace, findings[start : start + FINDINGS_PER_TRANSACTION])
    aged = [state for state in states if clocks.status(state) in (Status.STALE, Status.EXPIRED)]
    flagged = _flagged_against(scope_namespace, states, in_force)
    with budget.step():
        if aged or flagged:
            upkeep = ConsolidationWriter(budget.actor, scope_namespace.realm_id, [*aged, *flagged])
            upkeep.mark([state.id for state in aged], clocks)
            ended_ids = {state.id for state in states} - {state.id for state in in_force}
            upkeep.unflag([state.id for state in flagged], ended_ids)
        backlog.lock_realm(scope_namespace.realm_id)
        backlog.requeue_former_observations(scope_namespace, ids)
        backlog.mark_tidied(batch, states, clocks)
    return True


def compare(one: State, other: State) -> Finding | None:
    """Returns the merge or the contradiction that two memories call for, if any."""
    if (one.kind, one.app) != (other.kind, other.app) or (one.key and other.key) or one.episode or other.episode:
        return None
    dated_alike = (one.occurred_start, one.occurred_end) == (other.occurred_start, other.occurred_end)
    if same(gist(one.text), gist(other.text)):
        first, second = sorted((one, other), key=lambda state: (-state.origin.rank, state.valid_from, state.created_at))
        merges = [
            Finding(kept, merged) for kept, merged in [(first, second), (second, first)] if _absorbs(kept, merged)
        ]
        return merges[0] if merges and dated_alike else None
    if one.kind != "semantic":
        return None
    found = clash(one.text, other.text)
    if not found:
        return None
    if one.claim and other.claim and (one.claim.question == other.claim.question or answer(one.text)):
        return None  # their claims were compared when they were written
    if not dated_alike:
        return Finding(one, other, Clash.POSSIBLE) if answer(one.text) else None
    return Finding(one, other, found)


def _absorbs(kept: State, merged: State) -> bool:
    """Returns whether nothing would go missing if only `kept` remained."""
    kept_relations = {(relation.question, relation.stance) for relation in kept.relations}
    merged_relations = {(relation.question, relation.stance) for relation in merged.relations}
    return (
        Origin.ADMIN not in (kept.origin, merged.origin)
        and kept.origin.rank >= merged.origin.rank
        and not (merged.key or merged.value is not None or merged.procedure or kept.key)
        and repeats.at_one_time(merged, kept)
        and (repeats.has_borrowed_metadata(merged) or merged.metadata in ({}, kept.metadata))
        and merged_relations <= kept_relations
        and (kept.expires_at is None) == (merged.expires_at is None)
    )


def _findings(scope_namespace: ScopeNamespace, changed: Sequence[State]) -> Iterator[Finding]:
    """Compares each changed memory with the latest memories that share a key with it."""
    keys = {state.id: lookup_keys.comparison_keys(scope_namespace, state) for state in changed}
    filed = lookup_keys.latest((key for own in keys.values() for key in own.values()), each=MATCHES_PER_KEY)
    pairs = dict.fromkeys(
        tuple(sorted((memory_id, other)))
        for memory_id, own in keys.items()
        for kind, key in own.items()
        if kind != "amount" or len(filed[key]) <= AMOUNTS
        for other in reversed(filed[key])
        if other != memory_id
    )
    known = {state.id: state for state in changed}
    known |= {
        state.id: state for state in scope_namespace.current({id_ for pair in pairs for id_ in pair} - known.keys())
    }
    for one, other in pairs:
        if one in known and other in known and (finding := compare(known[one], known[other])):
            noted = one in known[other].conflicts_with and other in known[one].conflicts_with
            if not (noted and finding.clash == Clash.POSSIBLE):
                yield finding


def _write(budget: TimeBudget, scope_namespace: ScopeNamespace, findings: Sequence[Finding]) -> None:
    upkeep = ConsolidationWriter(
        budget.actor, scope_namespace.realm_id, [state for found in findings for state in (found.one, found.other)]
    )
    for found in findings:
        if found.clash:
            upkeep.contradict(found.one.id, found.other.id, certain=found.clash == Clash.CERTAIN)
        else:
            upkeep.merge(found.other.id, into=found.one.id)


def _flagged_against(
    scope_namespace: ScopeNamespace, states: Sequence[State], in_force: Sequence[State]
) -> list[State]:
    """Returns the memories whose conflict flag may still point at a memory that has ended.

    An expiry clears no flags, and an admin's memory has no flag of its own that names the other side.
    """
    ended = [state for state in states if state not in in_force]
    others = {other for state in ended for other in state.conflicts_with}
    admins = [
        key
        for state in ended
        if state.origin == Origin.ADMIN
        for key in lookup_keys.comparison_keys(scope_namespace, state).values()
    ]
    if admins:
        others |= {other for filed in lookup_keys.latest(admins, each=MATCHES_PER_KEY).values() for other in filed}
    return scope_namespace.current(others)
