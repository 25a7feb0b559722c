"""Routes for entities and relations."""

from typing import Annotated, Self
from uuid import UUID

from pydantic import BeforeValidator, Field, model_validator

from keepwell.core import limits
from keepwell.core.actor import Actor, Origin, Role
from keepwell.core.paging import paginate
from keepwell.core.shapes import Instant, JsonObject, Name, Paged, Scoped, Shape, Share, parse
from keepwell.core.sql import all_of
from keepwell.interfaces.api.routes.memories import CREATED, Written, written
from keepwell.interfaces.api.routing import EXAMPLE_ID, Listed, route
from keepwell.store.actions import creating, entity_merging
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.graph import selectors, walks
from keepwell.store.graph.selectors import Edge, Entity
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Timed, clocks_for
from keepwell.store.memories.kinds import Prose
from keepwell.store.memories.models import Memory
from keepwell.store.memories.relations import EntityType, Predicate, Relation

Predicates = Annotated[
    tuple[Predicate, ...],
    Field(min_length=1, max_length=50),
    BeforeValidator(lambda text: text.split(",") if isinstance(text, str) else text),
]


class EntityListing(Scoped, Timed, Paged):
    name: Name | None = None
    """Any of its names, in any letter case."""
    type: EntityType | None = None


class WalkQuery(Timed):
    predicates: Predicates = Field(default_factory=tuple)
    """Follow only these, with commas between."""
    limit: Annotated[int, Field(ge=1, le=limits.PAGE)] = 100


class NeighbourhoodQuery(WalkQuery):
    depth: Annotated[int, Field(ge=1, le=3)] = 1


class PathsQuery(WalkQuery):
    max_hops: Annotated[int, Field(ge=1, le=4)] = 3
    directed: bool = False
    """Go only from subject to object."""


class RelationListing(Scoped, Timed, Paged):
    subject_id: UUID | None = None
    predicate: Predicate | None = None
    object_id: UUID | None = None
    history: bool = False
    """Also list those that are superseded or expired."""


class NewRelation(Scoped, Relation):
    text: Prose | None = None
    """Of the memory that backs it. Unless given, the relation in words."""
    namespace: Name | None = None
    timestamp: Instant | None = None
    expires_at: Instant | None = None
    origin: Origin | None = None
    confidence: Share | None = None
    metadata: JsonObject | None = None


class Merge(Shape):
    entity_ids: Annotated[list[UUID], Field(min_length=1, max_length=limits.BATCH)]


class Split(Shape):
    name: Annotated[Name, Field(pattern=r"\S")]
    """Of the entity to move mentions to."""
    aliases: Annotated[list[Name], Field(max_length=limits.BATCH)] = []
    memory_ids: Annotated[list[UUID], Field(max_length=limits.BATCH)] = []

    @model_validator(mode="after")
    def _moves_something(self) -> Self:
        if not self.aliases and not self.memory_ids:
            raise ValueError("needs aliases or memory_ids")
        return self


_RELATION = {"user_id": "u1", "subject": "Ana", "predicate": "lives_in", "object": {"name": "Porto", "type": "place"}}


@route("GET /entities", Role.READER, {200: Listed[Entity]})
def list_entities(actor: Actor, query: EntityListing) -> Listed[Entity]:
    """List the entities that memories name."""
    clocks = clocks_for(actor, query)
    page = paginate(
        selectors.entity_ids(actor, query.scope, clocks, name=query.name, kind=query.type), ["entity_id"], query
    )
    return Listed(
        results=selectors.entities(actor, [row.entity_id for row in page.rows], clocks), next_cursor=page.next_cursor
    )


@route("GET /entities/{entity_id}", Role.READER, {200: walks.Neighbourhood})
def get_neighbourhood(actor: Actor, entity_id: UUID, query: NeighbourhoodQuery) -> walks.Neighbourhood:
    """Read an entity, with the relations and entities around it."""
    clocks = clocks_for(actor, query)
    return walks.neighbourhood(
        actor, entity_id, clocks, depth=query.depth, predicates=query.predicates, limit=query.limit
    )


@route("GET /entities/{entity_id}/paths/{other_id}", Role.READER, {200: walks.Paths})
def find_paths(actor: Actor, entity_id: UUID, other_id: UUID, query: PathsQuery) -> walks.Paths:
    """Find chains of relations between two entities."""
    options = query.model_dump(include={"predicates", "directed", "limit"})
    return walks.paths(actor, (entity_id, other_id), clocks_for(actor, query), hops=query.max_hops, **options)


@route("POST /entities/{entity_id}/merge", Role.ADMIN, {200: Entity}, example={"entity_ids": [EXAMPLE_ID]})
def merge_entities(actor: Actor, entity_id: UUID, body: Merge) -> Entity:
    """Make other entities aliases of this one."""
    return entity_merging.merge(actor, entity_id, body.entity_ids)


@route(
    "POST /entities/{entity_id}/split", Role.ADMIN, {200: Entity}, example={"name": "Ana Reis", "aliases": ["Ana Reis"]}
)
def split_entity(actor: Actor, entity_id: UUID, body: Split) -> Entity:
    """Move some of an entity's aliases or memories to another, which is the reply."""
    return entity_merging.split(actor, entity_id, name=body.name, aliases=body.aliases, memory_ids=body.memory_ids)


@route("GET /relations", Role.READER, {200: Listed[Edge]})
def list_relations(actor: Actor, query: RelationListing) -> Listed[Edge]:
    """List relations, or the history of one, latest first.

    `limit` counts the memories that back them.
    """
    clocks = clocks_for(actor, query)
    in_time = clocks.condition(selectors.ACCEPTED if query.history else IN_FORCE)
    stating = selectors.stating([query.predicate] if query.predicate else [])
    visible = all_of([visibility.managed(actor, query.scope), in_time, stating])
    entity_id = query.object_id or query.subject_id
    rows = selectors.naming([entity_id], visible) if entity_id else Memory.objects.filter(visible.condition)
    page = paginate(rows, ["-valid_from", "-created_at", "-id"], query)
    wanted = [
        edge
        for edge in selectors.edges_of(page.rows, clocks)
        if query.subject_id in (None, edge.subject.id)
        and query.predicate in (None, edge.predicate)
        and query.object_id in (None, edge.object.id)
    ]
    return Listed(results=wanted, next_cursor=page.next_cursor)


@route("POST /relations", Role.AGENT, CREATED, example=_RELATION)
def create_relation(actor: Actor, body: NewRelation) -> tuple[int, Written]:
    """State a relation.

    The reply is the memory that backs it. Correct, supersede or delete that memory to change the relation.
    """
    relation = Relation(**body.model_dump(include=set(Relation.model_fields)))
    rest = body.model_dump(exclude=set(Relation.model_fields), exclude_none=True)
    memory = parse(NewMemory, {"text": relation.describe(), "relations": [relation], **rest})
    return written(actor, creating.remember(actor, [memory])[0])
