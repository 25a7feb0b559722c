"""Takes what one author wrote out of a task's history. Nothing here touches the database."""

import json
from collections.abc import Iterator, Sequence, Set
from typing import Any

from keepwell.core.shapes import JsonObject
from keepwell.writing.work.progress import WorkStatus

Path = tuple[str, ...]
# One value in a state, as its path and its JSON. Each member of a list is a value of its own.
Leaf = tuple[Path, str]

# These say how far the team's work has come, and nothing about a person.
_IMPERSONAL = ("status", "percent")
_ERASED = "[erased]"
_ABSENT = object()


def without_author(states: Sequence[JsonObject], theirs: Sequence[bool]) -> list[JsonObject]:
    """Returns each state without the values that the author's revisions added. The first must be somebody else's.

    Every revision holds the whole state, so later revisions by others repeat those values. Where one of them replaced
    another value, that other value is restored.
    """
    seen = set[Leaf]()
    written = set[Leaf]()
    cleaned: list[JsonObject] = []
    for state, is_theirs in zip(states, theirs, strict=True):
        personal = {name: value for name, value in state.items() if value and name not in _IMPERSONAL}
        leaves = {leaf for name, value in personal.items() for leaf in _leaves((name,), value)}
        if is_theirs:
            written |= leaves - seen
        seen |= leaves
        earlier = cleaned[-1] if cleaned else state
        kept = state | {name: _without(written, (name,), value, earlier[name]) for name, value in personal.items()}
        if kept["status"] == WorkStatus.BLOCKED and not kept["blocked_by"]:
            kept["blocked_by"] = [_ERASED]
        cleaned.append(kept)
    return cleaned


def _leaves(path: Path, value: Any) -> Iterator[Leaf]:
    if value and isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves((*path, name), member)
    elif value and isinstance(value, list):
        yield from (_leaf(path, member) for member in value)
    else:
        yield _leaf(path, value)


def _without(written: Set[Leaf], path: Path, value: Any, earlier: Any) -> Any:
    """Returns the value without the leaves in `written`, or `earlier` if nothing of it is left."""
    if value and isinstance(value, dict):
        before = earlier if isinstance(earlier, dict) else {}
        members = {name: _without(written, (*path, name), value[name], before.get(name, _ABSENT)) for name in value}
        return {name: member for name, member in members.items() if member is not _ABSENT} or earlier
    if value and isinstance(value, list):
        return [member for member in value if _leaf(path, member) not in written] or earlier
    return earlier if _leaf(path, value) in written else value


def _leaf(path: Path, value: Any) -> Leaf:
    return path, json.dumps(value, sort_keys=True)
