"""Decides which id a loaded record gets: its own, unless another project of the workspace has that id.

A copy's id differs only in its last six bytes. The first ten are its lineage, which all its copies share.
"""

import hashlib
from collections.abc import Callable, Iterable
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.core.sql import TRUE, Sql, all_of, sql
from keepwell.store.memories.state import State

LINEAGE_CHARACTERS = 23
_LINEAGE_BYTES = 10

MEMORIES = Sql("(SELECT * FROM memories_memory WHERE known_to IS NULL)")
REVIEWS = Sql("policy_review")
HANDOFFS = Sql("work_handoff")
VERSIONS = Sql("(SELECT version_id AS id, * FROM documents_version)")


def lineage(id_: UUID) -> str:
    return str(id_)[:LINEAGE_CHARACTERS]


def resolve(actor: Actor, table: Sql, ids: Iterable[UUID]) -> dict[UUID, UUID]:
    """Maps each id of an archive to the id that its record has, or will have, in the actor's project.

    A bound key treats a record outside its binding as it does another project's.
    """
    wanted = {id_: id_ for id_ in ids}
    bound = [sql(f"{name} = %s", value) for name, value in actor.bound.ids.items()]
    rows = sql(
        """SELECT wanted, id, realm_id = ANY(%(realms)s) AS in_project, %(bound)s AS within_binding
           FROM unnest(%(ids)s::uuid[]) AS wanted JOIN %(table)s r
             ON id BETWEEN (left(wanted::text, 24) || '000000000000')::uuid
                       AND (left(wanted::text, 24) || 'ffffffffffff')::uuid
           ORDER BY in_project, wanted = id""",
        realms=list(actor.realms),
        bound=all_of(bound) if bound else TRUE,
        ids=list(wanted),
        table=table,
    ).fetch()
    for asked, found, in_project, within_binding in rows:
        if in_project:
            wanted[asked] = found if within_binding else UUID(bytes=_hash(actor, asked)[:16], version=4)
        elif found == asked:
            wanted[asked] = UUID(bytes=asked.bytes[:_LINEAGE_BYTES] + _hash(actor, asked)[: 16 - _LINEAGE_BYTES])
    return wanted


def relocated(actor: Actor, states: Iterable[State]) -> list[State]:
    """Returns the states with the ids that they, and the memories that they refer to, have in the actor's project."""
    states = list(states)
    ids = resolve(actor, MEMORIES, (id_ for state in states for id_ in _ids_in(state)))
    return [renamed(state, ids.__getitem__) for state in states]


def renamed(state: State, new: Callable[[UUID], UUID]) -> State:
    return state.but(
        id=new(state.id),
        superseded_by=state.superseded_by and new(state.superseded_by),
        conflicts_with=tuple(map(new, state.conflicts_with)),
        sources=tuple(
            source | {"id": str(new(UUID(source["id"])))} if source["type"] == "memory" else source
            for source in state.sources
        ),
    )


def ancestor(id_: UUID) -> UUID:
    """Returns an id that is the same for every copy of a record."""
    return UUID(bytes=id_.bytes[:_LINEAGE_BYTES].ljust(16, b"\0"))


def _ids_in(state: State) -> list[UUID]:
    cited = [UUID(source["id"]) for source in state.sources if source["type"] == "memory"]
    return [state.id, *filter(None, [state.superseded_by]), *state.conflicts_with, *cited]


def _hash(actor: Actor, id_: UUID) -> bytes:
    return hashlib.sha256(actor.project_id.bytes + id_.bytes[:_LINEAGE_BYTES]).digest()
