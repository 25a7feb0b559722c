"""Reads entities and relations. Every hop passes the visibility rule and both clocks."""

from collections.abc import Collection, Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.core.scope import Scope
from keepwell.core.sql import Sql, all_of, sql
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status
from keepwell.store.memories.models import Memory, Naming
from keepwell.store.memories.relations import EntityType, Mention, name_key
from keepwell.store.memories.selectors import UNDELETED
from keepwell.store.memories.shown import Owned, owner
from keepwell.store.memories.state import State, entity_id, graph_scope

ACCEPTED = UNDELETED - {Status.PENDING}


class Node(BaseModel):
    id: UUID
    name: str
    type: EntityType


class Entity(Node, Owned):
    aliases: list[str]
    memories: int
    """How many name it."""


class Edge(BaseModel):
    subject: Node
    predicate: str
    object: Node
    negated: bool
    memory_id: UUID
    text: str
    status: Status
    valid_from: datetime
    valid_to: datetime | None


def edges_of(rows: Iterable[Memory], clocks: Clocks) -> list[Edge]:
    def node(row: Memory, mention: Mention) -> Node:
        return Node(
            id=entity_id(row.realm_id, row.scope, mention.key), name=mention.known_as or mention.name, type=mention.type
        )

    edges = []
    for row in rows:
        state = State.model_validate(row)
        edges += [
            Edge(
                subject=node(row, relation.subject),
                predicate=relation.predicate,
                object=node(row, relation.object),
                negated=relation.negated,
                memory_id=state.id,
                text=state.text,
                status=clocks.status(state),
                valid_from=state.valid_from,
                valid_to=state.valid_to,
            )
            for relation in state.relations
        ]
    return edges


def seen(actor: Actor, clocks: Clocks, statuses: Collection[Status] = IN_FORCE) -> Sql:
    return all_of([visibility.readable(actor), clocks.condition(statuses)])


def naming(entity_ids: Collection[UUID], condition: Sql) -> QuerySet[Memory]:
    """Returns the memories that name any of these entities."""
    rows = Naming.objects.filter(entity_id__in=list(entity_ids)).values("memory_row")
    return Memory.objects.filter(condition.condition, row__in=rows)


def stating(predicates: Collection[str]) -> Sql:
    """Matches memories with a relation that has one of these predicates, or with any relation if none is given."""
    if not predicates:
        return sql("relations <> '[]'")
    return sql("jsonb_path_query_array(relations, '$[*].predicate') ?| %s", list(predicates))


def entity_ids(actor: Actor, scope: Scope, clocks: Clocks, *, name: str | None, kind: str | None) -> QuerySet[Naming]:
    """Returns one row for each entity, to page through by `entity_id`."""
    visible = all_of([visibility.managed(actor, scope), clocks.condition(ACCEPTED)])
    rows = Memory.objects.filter(visible.condition).values("row")
    found = Naming.objects.filter(memory_row__in=RawSQL(*rows.query.sql_with_params()))
    if name:
        found = found.filter(Q(alias=name_key(name)) | Q(known_as__iexact=name.strip()))
    if kind:
        found = found.filter(type=kind)
    return found.distinct("entity_id")


def entities(actor: Actor, ids: Collection[UUID], clocks: Clocks) -> list[Entity]:
    """Returns those of the entities that a memory visible to the actor names, with only the names that those use."""
    rows = sql(
        """SELECT entity_id,
                  mode() WITHIN GROUP (ORDER BY coalesce(nullif(known_as, ''), name)) AS usual_name,
                  coalesce(mode() WITHIN GROUP (ORDER BY type) FILTER (WHERE type <> 'thing'), 'thing') AS usual_type,
                  array_agg(DISTINCT name) AS aliases, count(DISTINCT memory_row) AS memories,
                  min(user_id) AS user_id, min(agent_id) AS agent_id, min(run_id) AS run_id, min(shared) AS shared
           FROM memories_naming
           JOIN (SELECT row, user_id, agent_id, run_id, shared FROM memories_memory WHERE %(seen)s) m
               ON row = memory_row
           WHERE entity_id = ANY(%(ids)s) GROUP BY entity_id ORDER BY entity_id""",
        seen=seen(actor, clocks, ACCEPTED),
        ids=list(ids),
    ).fetch()
    return [
        Entity(id=id_, name=name, type=kind, aliases=aliases, memories=count, **owner(graph_scope(Scope(*scope))))
        for id_, name, kind, aliases, count, *scope in rows
    ]


def get_entity(actor: Actor, id_: UUID, clocks: Clocks) -> Entity:
    for entity in entities(actor, [id_], clocks):
        return entity
    raise NotFound("There is no such entity.")
