"""Turns ledger entries into the rows that reads use."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import connection, transaction

from keepwell.core.errors import Conflict
from keepwell.core.rows import scope_columns
from keepwell.memories import chain
from keepwell.memories.models import Head, Memory
from keepwell.memories.state import Standing, State
from keepwell.passages import index

_JSON_COLUMNS = {"value", "episode", "procedure", "metadata", "sources", "sightings", "created_by"}


def lock_head(realm_id: UUID) -> Head:
    return Head.objects.select_for_update().get_or_create(realm_id=realm_id)[0]


def project(realm_id: UUID, revisions: Sequence[tuple[datetime, State]]) -> None:
    """Each state becomes its memory's current row at the given time."""
    rows = [_row(realm_id, recorded_at, state) for recorded_at, state in revisions]
    first: dict[UUID, Memory] = {}
    last: dict[UUID, Memory] = {}
    for row in rows:
        if row.id in last:
            last[row.id].known_to = row.known_from
        first.setdefault(row.id, row)
        last[row.id] = row
    for row in rows:
        row.hidden = last[row.id].standing == Standing.DELETED
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE memories_memory m SET known_to = coalesce(m.known_to, next.known_from), hidden = next.hidden
               FROM unnest(%s::uuid[], %s::timestamptz[], %s::boolean[]) AS next (id, known_from, hidden)
               WHERE m.realm_id = %s AND m.id = next.id AND (m.known_to IS NULL OR m.hidden <> next.hidden)""",
            [list(first), [r.known_from for r in first.values()], [r.hidden for r in first.values()], realm_id],
        )
    Memory.objects.bulk_create(rows)


def rebuild(realm_id: UUID) -> int:
    """Replaces a realm's rows with those that its ledger gives, and returns how many entries that took."""
    for batch in chain.in_order(realm_id):
        states = [chain.Payload.model_validate_json(entry.payload).state for entry in batch if entry.payload]
        index.store(index.embed(state.searchable(realm_id) for state in states))
    with transaction.atomic():
        lock_head(realm_id)
        check = chain.verify(realm_id)
        if check.broken:
            raise Conflict(f"Nothing was rebuilt: entry {check.broken.number} {check.broken.problem}.")
        Memory.objects.filter(realm_id=realm_id).delete()
        for batch in chain.in_order(realm_id):
            kept = [(entry.recorded_at, entry.payload) for entry in batch if entry.payload]
            project(realm_id, [(at, chain.Payload.model_validate_json(payload).state) for at, payload in kept])
    return check.entries


def _row(realm_id: UUID, recorded_at: datetime, state: State) -> Memory:
    return Memory(
        **scope_columns(realm_id, state.scope),
        **state.model_dump(exclude={"scope", "conflicts_with", *_JSON_COLUMNS}),
        **state.model_dump(mode="json", include=_JSON_COLUMNS),
        conflicts_with=list(state.conflicts_with),
        known_from=recorded_at,
        slot=state.slot(realm_id),
        statement=state.statement(realm_id),
        passage_key=state.searchable(realm_id).key,
        last_said_at=state.sightings[-1].at,
    )
