"""Decides which field of a memory each name in a file stands for."""

import re
from collections.abc import Iterable, Mapping

from keepwell.lifecycle.importing.options import IGNORE, METADATA
from keepwell.store.actions.proposals import NewMemory

MEM0_ID = f"{METADATA}mem0_id"

# Where a file has several names for one field, the first here wins and the others are metadata.
_ALIASES = {
    "text": ("memory", "content"),
    "user_id": ("user",),
    "agent_id": ("agent",),
    "run_id": ("session_id", "run"),
    "timestamp": ("valid_from", "created_at", "date"),
    "expires_at": ("expiration_date", "expires"),
}
# Keepwell writes these about a memory of its own, and works them out afresh for one that is imported.
_BOOKKEEPING = (
    "id",
    "version",
    "sources",
    "evidence_count",
    "valid_to",
    "superseded_by",
    "conflicts_with",
    "created_by",
    "created_at",
    "updated_at",
    "last_verified_at",
)
_OWN_FIELDS = ("status", "occurred_start", "occurred_end")
_OWN_MARKS = ("valid_from", "origin", "status")


def folded(name: str) -> str:
    """Returns a name in the form in which `User ID`, `userId` and `user_id` are equal."""
    return re.sub(r"[\s_\ufeff-]", "", name).casefold()


_FIELDS = {folded(name): field for field in NewMemory.model_fields for name in (field, *_ALIASES.get(field, ()))}


def is_own(names: Iterable[str]) -> bool:
    """Returns whether Keepwell wrote a record with these names, in an export or in a reply."""
    return set(map(folded, _OWN_MARKS)) <= set(map(folded, names))


def user_in(members: Mapping[str, object], columns: Mapping[str, str]) -> object:
    """Returns the value that names the user, or None."""
    given = (members[name] for name, target in targets(members, columns).items() if target == "user_id")
    return next((value for value in given if value not in (None, "")), None)


def targets(names: Iterable[str], columns: Mapping[str, str]) -> dict[str, str]:
    """Maps each name to a field, to `metadata.NAME` or to `ignore`."""
    names = list(names)
    original = {folded(name): name for name in reversed(names)}
    found = {original[folded(name)]: target for name, target in columns.items() if folded(name) in original}
    known = dict(_FIELDS)
    if is_own(names):
        known |= {folded(name): IGNORE for name in _BOOKKEEPING} | {folded(name): name for name in _OWN_FIELDS}
    elif "memory" in original:
        known["id"] = MEM0_ID
    for alias, target in known.items():
        if alias in original and (target == IGNORE or target not in found.values()):
            found.setdefault(original[alias], target)
    return {name: found.get(name) or METADATA + name.removeprefix(METADATA) for name in names}
