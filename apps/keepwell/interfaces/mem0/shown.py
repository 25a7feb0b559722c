"""Memories, their scores and their history as Mem0's clients expect them."""

from collections.abc import Collection, Sequence
from datetime import UTC

from keepwell.core.shapes import JsonObject
from keepwell.interfaces.mem0.owners import APP_AGENT_PREFIX
from keepwell.store.memories.clocks import Clocks, Status
from keepwell.store.memories.shown import LedgerEntry, Memory
from keepwell.store.memories.state import APP, State, app_in

FIELDS = (
    "id",
    "memory",
    "user_id",
    "agent_id",
    "app_id",
    "run_id",
    "session_id",
    "metadata",
    "categories",
    "created_at",
    "updated_at",
    "expiration_date",
    "structured_attributes",
    "replaced_by",
    "synthesized",
    "lifecycle_state",
)
DEFAULT_THRESHOLD = 0.1
SCORE_POWER = 0.6
_VISIBLE = ("text", "metadata", "valid_from", "valid_to", "expires_at")


def memory(one: Memory, *, runs: Collection[str] = ()) -> JsonObject:
    """A memory that was said in several runs shows one of `runs` if it can, and otherwise the latest."""
    cited = [source["run_id"] for source in reversed(one.sources) if "run_id" in source]
    run = one.run_id or min(cited, key=lambda run: run not in runs, default=None)
    app = app_in(one.metadata)
    categories = one.metadata.get("categories")
    return {
        "id": one.id,
        "memory": one.text,
        "user_id": one.user_id,
        "agent_id": agent(one.agent_id or ""),
        "app_id": app or None,
        "run_id": run,
        "session_id": run,
        "metadata": {name: value for name, value in one.metadata.items() if name != APP or not app},
        "categories": [name for name in categories if isinstance(name, str)] if isinstance(categories, list) else [],
        "created_at": one.valid_from.astimezone(UTC).isoformat(),
        "updated_at": one.updated_at.astimezone(UTC).isoformat(),
        "expiration_date": one.expires_at and one.expires_at.astimezone(UTC).date(),
        "structured_attributes": None,
        "replaced_by": one.superseded_by,
        "synthesized": one.kind == "observation",
        "lifecycle_state": one.status,
    }


def score(ours: float) -> float:
    """Returns our score on the scale by which applications written for Mem0 set their thresholds.

    Ours is the chance that a memory bears on the query, and a loosely related one gets a few hundredths. Theirs is a
    similarity, with a default threshold that is meant to let such a memory through. A power keeps the order, and this
    one puts that threshold at a chance of one in fifty, which most memories stay under for an unrelated question.
    """
    return float(ours**SCORE_POWER)


def state(one: State, clocks: Clocks, *, runs: Collection[str] = ()) -> JsonObject:
    return memory(Memory.of(one, clocks), runs=runs)


def agent(agent_id: str) -> str | None:
    return None if agent_id.startswith(APP_AGENT_PREFIX) else agent_id or None


def history(entries: Sequence[LedgerEntry], said: list[JsonObject]) -> list[JsonObject]:
    """Leaves out entries that change nothing that Mem0 shows, such as a repeat. `said` is the source messages."""
    found: list[JsonObject] = []
    before = None
    for entry in entries:
        after = None if entry.memory.status == Status.DELETED else entry.memory
        if before is None or after is None:
            if before is not after:
                found.append(_change(entry, before, after, said if not found else []))
        elif before.status == Status.PENDING != after.status or _visible_fields(before) != _visible_fields(after):
            found.append(_change(entry, before, after, []))
        before = after
    return found


def _visible_fields(one: Memory) -> list[object]:
    return [getattr(one, name) for name in _VISIBLE]


def _change(entry: LedgerEntry, before: Memory | None, after: Memory | None, said: list[JsonObject]) -> JsonObject:
    shown = memory(entry.memory)
    if before is None:
        event = "ADD"
    elif after is None:
        event = "DELETE"
    else:
        event = "UPDATE"
    kept = ("user_id", "agent_id", "app_id", "run_id", "session_id", "categories", "metadata", "created_at")
    return {
        "id": f"{entry.memory_id}:{entry.number}",
        "memory_id": entry.memory_id,
        "event": event,
        "action": entry.action,
        "input": said,
        "old_memory": before and before.text,
        "new_memory": after and after.text,
        **{name: shown[name] for name in kept},
        "updated_at": entry.recorded_at.astimezone(UTC).isoformat(),
    }
