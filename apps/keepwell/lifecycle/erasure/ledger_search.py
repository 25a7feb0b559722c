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
class FoundMemories:
    own: list[UUID]
    """The memories whose scope carries the ids."""
    citing: list[UUID]
    """The memories that outlast the run that the ids name, and cite it."""


def find(realm_id: UUID, ids: Scope, *, before: datetime | None, after_entry: int = 0) -> FoundMemories:
    name, value = list(ids.ids.items())[-1]
    others = [sql("scope->>%s = %s", *pair) for pair in replace(ids, run_id="").ids.items()]
    own = all_of([*others, sql("scope->>'run_id' = %s", ids.run_id) if ids.run_id else TRUE])
    cites_run = sql(
        """scope->>'run_id' = '' AND scope->>'shared' = '' AND (
               state->'sources' @> jsonb_build_array(jsonb_build_object('run_id', %(run_id)s::text))
               OR (state->'metadata'->>'run_id' = %(run_id)s AND state->'metadata' ? 'run_status'))""",
        run_id=ids.run_id,
    )
    # The plain text search spares most payloads from being parsed.
    mentions_id = sql(
        "number > %(after)s AND strpos(payload, %(member)s) > 0", after=after_entry, member=_json_member(name, value)
    )
    found = sql(
        """SELECT memory_id, bool_or(%(own)s) AS is_own FROM (%(entries)s) entry
           WHERE %(old_enough)s AND (%(own)s OR %(citing)s)
           GROUP BY memory_id ORDER BY min(number)""",
        own=own,
        entries=_parsed_entries(realm_id, mentions_id),
        old_enough=sql("(state->>'created_at')::timestamptz < %s", before) if before else TRUE,
        citing=all_of([*others, cites_run]) if ids.run_id else FALSE,
    ).fetch()
    return FoundMemories([id_ for id_, is_own in found if is_own], [id_ for id_, is_own in found if not is_own])


def scopes(realm_id: UUID) -> Iterator[Scope]:
    """Yields the scopes of the ledger's memories, and of the runs that they cite."""
    found = sql(
        """SELECT DISTINCT scope->>'user_id' AS user_id, scope->>'agent_id' AS agent_id, run_id
           FROM (%(entries)s) entry, LATERAL (
               SELECT scope->>'run_id' UNION SELECT state->'metadata'->>'run_id'
               UNION SELECT source->>'run_id' FROM jsonb_array_elements(state->'sources') source
           ) runs (run_id) WHERE run_id IS NOT NULL""",
        entries=_parsed_entries(realm_id, TRUE),
    )
    for user_id, agent_id, run_id in found.fetch():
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


def _json_member(name: str, value: str) -> str:
    """Returns a JSON member exactly as a payload has it."""
    return f'"{name}":{to_json(value).decode()}'


def _parsed_entries(realm_id: UUID, condition: Sql) -> Sql:
    # OFFSET 0 keeps the planner from parsing a payload once for each use.
    return sql(
        """SELECT *, state->'scope' AS scope FROM (
               SELECT memory_id, number, payload::jsonb->'state' AS state FROM memories_entry
               WHERE realm_id = %(realm_id)s AND payload IS NOT NULL AND %(condition)s OFFSET 0
           ) parsed""",
        realm_id=realm_id,
        condition=condition,
    )
