"""Derives from ledger entries the rows of `Memory` and `Naming`, which are what reads use."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import connection, transaction

from keepwell.core.errors import Conflict
from keepwell.core.rows import scope_columns
from keepwell.core.sql import sql
from keepwell.store.memories import chain
from keepwell.store.memories.models import Head, Memory, Naming
from keepwell.store.memories.relations import Mention, first_word, name_key
from keepwell.store.memories.state import Standing, State, entity_id, graph_digest
from keepwell.store.passages import index

_JSON_COLUMNS = {
    "value",
    "episode",
    "procedure",
    "metadata",
    "sources",
    "sightings",
    "created_by",
    "relations",
    "entities",
}


def lock_head(realm_id: UUID) -> Head:
    return Head.objects.select_for_update().get_or_create(realm_id=realm_id)[0]


def project(realm_id: UUID, revisions: Sequence[tuple[datetime, State]]) -> None:
    """Makes each state its memory's current row, from the time that is given with it."""
    rows = [_row(realm_id, recorded_at, state) for recorded_at, state in revisions]
    first: dict[UUID, Memory] = {}
    last: dict[UUID, Memory] = {}
    for row in rows:
        if row.id in last:
            last[row.id].known_to = row.known_from
        first.setdefault(row.id, row)
        last[row.id] = row
    unreadable = {state.id: state.standing == Standing.DELETED and not state.taken_back for _, state in revisions}
    for row in rows:
        row.hidden = unreadable[row.id] or (row is last[row.id] and row.standing == Standing.DELETED)
    # This ends each memory's current row, and hides or shows its earlier rows if it was deleted or restored.
    update = sql(
        """UPDATE memories_memory m SET known_to = coalesce(m.known_to, next.known_from), hidden = next.hidden
           FROM unnest(%(ids)s::uuid[], %(times)s::timestamptz[], %(hidden)s::boolean[])
               AS next (id, known_from, hidden)
           WHERE m.realm_id = %(realm_id)s AND m.id = next.id AND (m.known_to IS NULL OR m.hidden <> next.hidden)""",
        ids=list(first),
        times=[row.known_from for row in first.values()],
        hidden=[unreadable[id_] for id_ in first],
        realm_id=realm_id,
    )
    with connection.cursor() as cursor:
        cursor.execute(update.text, update.params)
    Memory.objects.bulk_create(rows, batch_size=500)
    named = zip(rows, (state for _, state in revisions), strict=True)
    Naming.objects.bulk_create(
        (_naming(row, state, one) for row, state in named for one in state.mentions), batch_size=2000
    )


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
        Naming.objects.filter(realm_id=realm_id).delete()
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


def _naming(row: Memory, state: State, mention: Mention) -> Naming:
    alias = name_key(mention.name)
    return Naming(
        realm_id=row.realm_id,
        memory_row=row.row,
        graph_digest=graph_digest(row.realm_id, row.scope),
        entity_id=entity_id(row.realm_id, row.scope, mention.key),
        name=mention.name,
        known_as=mention.known_as or "",
        type=mention.type,
        alias=alias,
        first_word=first_word(alias),
        predicates=" ".join(one.predicate for one in state.relations if mention in (one.subject, one.object)),
    )
