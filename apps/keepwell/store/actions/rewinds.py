"""Finds the ledger entries that restoring a snapshot has cancelled. An undo reads a history without them."""

import json
from collections.abc import Collection, Mapping
from itertools import groupby
from uuid import UUID

from keepwell.store.memories.chain import Payload
from keepwell.store.memories.models import Entry
from keepwell.store.memories.replay import ROLLED_BACK
from keepwell.store.memories.state import Standing

# A restore sets every other field as it was.
_NOT_RESTORED = {"version", "updated_at", "conflicts_with"}


def restored(realm_id: UUID, memory_ids: Collection[UUID]) -> list[Entry]:
    """Returns all entries of those memories that a restore has changed, in the order that `passed_over` needs."""
    entries = Entry.objects.filter(realm_id=realm_id, payload__isnull=False)
    changed = entries.filter(memory_id__in=memory_ids, action=ROLLED_BACK).values("memory_id")
    return list(entries.filter(memory_id__in=changed).order_by("memory_id", "number"))


def passed_over(entries: Collection[Entry], left_out: Mapping[int, bool]) -> set[int]:
    """Returns the numbers of the entries between a restore and the earlier entry whose state it brought back."""
    passed = {entry.number for entry in entries}
    for _, history in groupby(entries, lambda entry: entry.memory_id):
        previous: dict[int, int | None] = {}
        last_with_state: dict[str, int] = {}
        latest = None
        for entry in history:
            state = Payload.model_validate_json(entry.payload or "").state
            as_json = json.dumps(state.model_dump(mode="json", exclude=_NOT_RESTORED), sort_keys=True)
            goes_back = entry.action == ROLLED_BACK and state.standing != Standing.DELETED
            if goes_back and not left_out.get(entry.number):
                latest = last_with_state.get(as_json, latest)
            previous[entry.number] = latest
            last_with_state[as_json] = entry.number
            latest = entry.number
        # Going back from the last entry reaches those that still count.
        while latest is not None:
            passed.remove(latest)
            latest = previous[latest]
    return passed
