"""Finds memories in the ledger itself, which is the truth even where their rows have been dropped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from pydantic_core import to_json

from keepwell.core.actor import Role, Signature
from keepwell.core.scope import Scope
from keepwell.core.sql import FALSE, TRUE, Sql, all_of, sql
from keepwell.store.memories.chain import Payload
from keepwell.store.memories.citations import Step
from keepwell.store.memories.models import Entry


@dataclass(frozen=True)
class Traces:
    own: list[UUID]
    """Their scope carries the ids."""
    citing: list[UUID]
    """They outlast the run that the ids name, and cite it."""


def find(realm_id: UUID, ids: Scope, *, before: datetime | None, after_entry: int = 0) -> Traces:
    name, value = list(ids.ids.items())[-1]
    others = [sql("scope->>%s = %s", *pair) for pair in replace(ids, run_id="").ids.items()]
    own = all_of([*others, sql("scope->>'run_id' = %s", ids.run_id) if ids.run_id else TRUE])
    cited = sql(
        """scope->>'run_id' = '' AND scope->>'shared' = '' AND (
               state->'sources' @> jsonb_build_array(jsonb_build_object('run_id', %s::text))
               OR (state->'metadata'->>'run_id' = %s AND state->'metadata' ? 'run_status'))""",
        *(ids.run_id, ids.run_id),
    )
    found = sql(
        """SELECT memory_id, bool_or(%s) FROM (%s) e WHERE %s AND (%s OR %s) GROUP BY memory_id ORDER BY min(number)""",
        own,
        # The plain search spares most payloads from being parsed.
        _states(realm_id, sql("number > %s AND strpos(payload, %s) > 0", after_entry, _spelt(name, value))),
        sql("(state->>'created_at')::timestamptz < %s", before) if before else TRUE,
        own,
        all_of([*others, cited]) if ids.run_id else FALSE,
    ).fetch()
    return Traces([id_ for id_, is_own in found if is_own], [id_ for id_, is_own in found if not is_own])


def scopes(realm_id: UUID) -> Iterator[Scope]:
    """Those of the ledger's memories, and of the runs that they cite."""
    for user_id, agent_id, run_id in sql(
        """SELECT DISTINCT scope->>'user_id', scope->>'agent_id', run_id FROM (%s) e, LATERAL (
               SELECT scope->>'run_id' UNION SELECT state->'metadata'->>'run_id'
               UNION SELECT source->>'run_id' FROM jsonb_array_elements(state->'sources') source
           ) runs (run_id) WHERE run_id IS NOT NULL""",
        _states(realm_id, TRUE),
    ).fetch():
        yield Scope(user_id, agent_id, run_id)


def history(realm_id: UUID, memory_id: UUID) -> list[Step]:
    entries = Entry.objects.filter(realm_id=realm_id, memory_id=memory_id, payload__isnull=False).order_by("number")
    return [
        Step(
            entry.action,
            Signature(Role(entry.role), entry.key_id, entry.operation_id),
            Payload.model_validate_json(entry.payload or "").state,
        )
        for entry in entries
    ]


def _spelt(name: str, value: str) -> str:
    """A member, as a payload has it."""
    return f'"{name}":{to_json(value).decode()}'


def _states(realm_id: UUID, condition: Sql) -> Sql:
    # OFFSET 0 keeps the planner from parsing a payload once for each use.
    return sql(
        """SELECT *, state->'scope' AS scope FROM (
               SELECT memory_id, number, payload::jsonb->'state' AS state FROM memories_entry
               WHERE realm_id = %s AND payload IS NOT NULL AND %s OFFSET 0
           ) parsed""",
        realm_id,
        condition,
    )
