"""Applies a revision's change to another state than the one it was made on. Nothing here touches the database."""

from typing import Any

from keepwell.core.shapes import JsonObject
from keepwell.store.memories.replay import with_same_changes
from keepwell.writing.work.models import Revision


def with_change(state: JsonObject, before: Revision, revision: Revision) -> JsonObject:
    """Returns `state` with what changed from `before` to `revision`."""
    changes = {name: _carried(state[name], before.state[name], revision.state[name]) for name in revision.changed}
    return state | changes


def _carried(kept: Any, before: Any, after: Any) -> Any:
    if isinstance(after, dict):
        return with_same_changes(kept, before, after)
    if isinstance(after, list):
        return list(with_same_changes(*map(dict.fromkeys, (kept, before, after))))
    return after
