"""Writes the memories that are in force as CSV that is safe to open, and that imports back."""

import codecs
import csv
import json
from typing import IO

from keepwell.core.actor import Actor, Role
from keepwell.core.scope import Scope
from keepwell.core.sql import all_of
from keepwell.core.times import in_offset
from keepwell.lifecycle.importing.cell_escaping import escape
from keepwell.store.memories import shown, visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks, clocks_for
from keepwell.store.memories.models import Memory
from keepwell.store.memories.state import State

COLUMNS = (
    "id",
    "text",
    "user_id",
    "agent_id",
    "run_id",
    "shared",
    "kind",
    "namespace",
    "key",
    "value",
    "status",
    "origin",
    "confidence",
    "valid_from",
    "expires_at",
    "occurred_start",
    "occurred_end",
    "metadata",
    "episode",
    "procedure",
    "relations",
    "entities",
    "sources",
    "created_at",
)


def write_csv(actor: Actor, scope: Scope, file: IO[bytes]) -> int:
    """Returns how many memories it wrote."""
    if scope.shared == "workspace":
        actor.require(Role.OWNER, "Exporting what the workspace shares")
    clocks = clocks_for(actor)
    rows = Memory.objects.filter(all_of([visibility.managed(actor, scope), clocks.condition(IN_FORCE)]).condition)
    if not actor.has(Role.OWNER):
        rows = rows.filter(realm_id=actor.project_id)
    # Excel takes a file for UTF-8 only by its byte order mark.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    writer.writerow(COLUMNS)
    count = 0
    for row in rows.order_by("created_at", "id").iterator(chunk_size=500):
        writer.writerow(_cells(State.model_validate(row), clocks))
        count += 1
    return count


def _cells(state: State, clocks: Clocks) -> list[str]:
    fields = shown.Memory.of(state, clocks).model_dump(mode="json")
    fields["valid_from"] = in_offset(state.valid_from, state.offset_seconds).isoformat()
    fields["value"] = None if state.value is None else json.dumps(state.value, ensure_ascii=False)
    return [escape(_cell_text(fields[name])) for name in COLUMNS]


def _cell_text(value: object) -> str:
    if value in (None, [], {}):
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
