"""Memories and their history as Mem0's clients expect them."""

from collections.abc import Collection, Sequence
from datetime import UTC

from keepwell.core.shapes import JsonObject
from keepwell.interfaces.mem0.owners import STAND_IN
from keepwell.store.memories.clocks import Clocks, Status
from keepwell.store.memories.shown import LedgerEntry, Memory
from keepwell.store.memories.state import APP, State, app_in

FIELDS = (
    *("id", "memory", "user_id", "agent_id", "app_id", "run_id", "session_id", "metadata", "categories", "created_at"),
    *("updated_at", "expiration_date", "structured_attributes", "replaced_by", "synthesized", "lifecycle_state"),
)
_VISIBLE = ("text", "metadata", "valid_from", "valid_to", "expires_at")


def memory(one: Memory, *, runs: Collection[str] = ()) -> JsonObject:
    """Of the runs in which it was said, it shows one of `runs` if it can, and otherwise the latest."""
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


def state(one: State, clocks: Clocks, *, runs: Collection[str] = ()) -> JsonObject:
    return memory(Memory.of(one, clocks), runs=runs)


def agent(agent_id: str) -> str | None:
    return None if agent_id.startswith(STAND_IN) else agent_id or None


def history(entries: Sequence[LedgerEntry], said: list[JsonObject]) -> list[JsonObject]:
    """Entries that changed nothing that Mem0 shows, such as a repeat, are left out. `said` is what it came from."""
    found: list[JsonObject] = []
    before = None
    for entry in entries:
        after = None if entry.memory.status == Status.DELETED else entry.memory
        if before is None or after is None:
            if before is not after:
                found.append(_change(entry, before, after, said if not found else []))
        elif before.status == Status.PENDING != after.status or _seen(before) != _seen(after):
            found.append(_change(entry, before, after, []))
        before = after
    return found


def _seen(one: Memory) -> list[object]:
    return [getattr(one, name) for name in _VISIBLE]


def _change(entry: LedgerEntry, before: Memory | None, after: Memory | None, said: list[JsonObject]) -> JsonObject:
    shown = memory(entry.memory)
    kept = ("user_id", "agent_id", "app_id", "run_id", "session_id", "categories", "metadata", "created_at")
    return {
        "id": f"{entry.memory_id}:{entry.number}",
        "memory_id": entry.memory_id,
        "event": "ADD" if before is None else "DELETE" if after is None else "UPDATE",
        "action": entry.action,
        "input": said,
        "old_memory": before and before.text,
        "new_memory": after and after.text,
        **{name: shown[name] for name in kept},
        "updated_at": entry.recorded_at.astimezone(UTC).isoformat(),
    }
