"""Tells a repeat from another memory in the same words: another event, or one with other metadata."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from keepwell.core import limits
from keepwell.core.shapes import JsonObject
from keepwell.core.storable import as_stored, size_of
from keepwell.store.memories.state import State

# A write is compared with at most this many memories in the same words, the latest first.
COMPARED = 20
# An event that is written again this soon, with no time of its own, is taken for a retry.
_RETRIED_WITHIN = timedelta(minutes=1)
# An event that a person tells again this soon, without saying when it was, is taken for the same one.
_RETOLD_WITHIN = timedelta(hours=12)


@dataclass
class _Group:
    first: State
    metadata: JsonObject


def is_repeat(new: State, known: State) -> bool:
    """Tells whether `new` is more evidence for `known`, given that they have the same words."""
    return at_one_time(new, known) and (has_borrowed_metadata(new) or _agree(new.metadata, known.metadata))


def has_borrowed_metadata(state: State) -> bool:
    """Tells whether its metadata is a copy of its message's or document's, and so cannot tell two facts apart."""
    return bool(state.sources) and state.kind != "episodic"


def at_one_time(new: State, known: State) -> bool:
    """Tells whether `known` was stated close enough in time to `new` to be the same event."""
    span = occasion(new)
    return span is None or any(span[0] <= sighting.at <= span[1] for sighting in known.sightings)


def occasion(state: State) -> tuple[datetime, datetime] | None:
    """Returns the span of time in which the same words are the same event, or None if any time will do."""
    if state.kind != "episodic" or (state.sources and state.occurred_start):
        return None
    if state.sources:
        margin = _RETOLD_WITHIN
    elif state.valid_from == state.created_at:
        margin = _RETRIED_WITHIN
    else:
        margin = timedelta()
    return state.valid_from - margin, state.valid_from + margin


def grouped(realm_id: UUID, states: Iterable[State]) -> dict[UUID, UUID]:
    """Maps each memory's id to that of the first one that it could be merged with without loss, which may be itself."""
    groups = defaultdict[UUID, list[_Group]](list)
    firsts = {}
    for state in states:
        alike = groups[state.statement(realm_id)]
        fitting = (
            group
            for group in alike[-COMPARED:]
            if at_one_time(state, group.first) and _agree(state.metadata, group.metadata)
        )
        group = next(fitting, None)
        if group is None:
            group = _Group(state, {})
            alike.append(group)
        group.metadata = group.metadata | state.metadata
        firsts[state.id] = group.first.id
    return firsts


def merged_metadata(known: JsonObject, repeated: JsonObject) -> JsonObject:
    """Returns the known metadata with the members that a repeat adds, if they fit. A repeat never changes a member."""
    both = repeated | known
    return both if size_of(both) <= limits.METADATA_BYTES else known


def _agree(one: JsonObject, other: JsonObject) -> bool:
    """Tells whether the two have equal values for the members that they share, and fit the limit together."""
    both = one | other
    return _as_json(both) == _as_json(other | one) and size_of(both) <= limits.METADATA_BYTES


def _as_json(metadata: JsonObject) -> str:
    """Metadata is compared as JSON, since Python takes 1 and True for equal."""
    return json.dumps(as_stored(metadata), sort_keys=True)
