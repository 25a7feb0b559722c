"""Says what becomes of a lasting memory when runs that it cites are erased."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from keepwell.core.actor import Signature
from keepwell.store.memories.state import Standing, State


class Step(NamedTuple):
    action: str
    by: Signature
    state: State


def runs_cited(state: State) -> set[str]:
    """Returns the runs that its sources name, and the run whose episode it is."""
    episode_of = state.metadata.get("run_id") if "run_status" in state.metadata else None
    return {run for run in (episode_of, *(one.get("run_id") for one in state.sources)) if isinstance(run, str)}


def stands_without(steps: Sequence[Step], runs: Set[str]) -> bool:
    """Tells whether the memory with this history was also stated outside these runs, and is not deleted."""
    if not steps or steps[-1].state.standing == Standing.DELETED:
        return False
    return any(
        runs.isdisjoint(runs_cited(state))
        or any(source.get("run_id") not in runs for source in state.sources)
        # A caller's own write of the same words adds no source.
        or (action == "repeated" and state.sources and by.key_id and not by.operation_id)
        for action, by, state in steps
    )


def without(state: State, runs: Set[str]) -> State:
    """Returns the state with no mention of these runs in its sources or metadata."""
    metadata = state.metadata
    if any(metadata.get("run_id") == run for run in runs):
        metadata = {name: value for name, value in metadata.items() if name not in ("run_id", "run_status")}
    return state.but(sources=tuple(one for one in state.sources if one.get("run_id") not in runs), metadata=metadata)
