"""Methods for entities and their relations."""

from typing import Unpack

from keepwell.client.encoding import segment
from keepwell.client.fields import Clocks, Limit, Names, Object, Origin, Scope, ScopeListing, Time, Write
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, listing, send
from keepwell.client.replies import Edge, Entity, Neighbourhood, Paths, WrittenMemory


class EntityListing(ScopeListing, Clocks, total=False):
    name: str | None
    type: str | None


class RelationListing(ScopeListing, Clocks, total=False):
    subject_id: str | None
    predicate: str | None
    object_id: str | None
    history: bool


class Walk(Clocks, Limit, total=False):
    predicates: Names | None


class NewRelation(Scope, Write, total=False):
    negated: bool
    exclusive: bool | None
    unsure: bool
    text: str | None
    namespace: str | None
    timestamp: Time | None
    expires_at: Time | None
    origin: Origin | None
    confidence: float | None
    metadata: Object | None


class Split(Write, total=False):
    aliases: Names
    memory_ids: Names


class Graph(Group[D]):
    @Paged
    def entities(self, **fields: Unpack[EntityListing]) -> Listing[Entity]:
        return listing(Entity, "/entities", fields)

    @Paged
    def relations(self, **fields: Unpack[RelationListing]) -> Listing[Edge]:
        return listing(Edge, "/relations", fields)

    @Method
    def relate(
        self, subject: str | Object, predicate: str, object: str | Object, **fields: Unpack[NewRelation]
    ) -> Plan[WrittenMemory]:
        """Store a relation as a memory. Each end is a name, or has a `name` and a `type`."""
        body = {
            "subject": {"name": subject} if isinstance(subject, str) else subject,
            "predicate": predicate,
            "object": {"name": object} if isinstance(object, str) else object,
            **fields,
        }
        return send(WrittenMemory, "POST", "/relations", body)

    @Method
    def neighbourhood(self, entity_id: str, *, depth: int | None = None, **fields: Unpack[Walk]) -> Plan[Neighbourhood]:
        return ask(Neighbourhood, "GET", f"/entities/{segment(entity_id)}", {"depth": depth, **fields})

    @Method
    def paths(
        self,
        entity_id: str,
        other_id: str,
        *,
        max_hops: int | None = None,
        directed: bool | None = None,
        **fields: Unpack[Walk],
    ) -> Plan[Paths]:
        query = {"max_hops": max_hops, "directed": directed, **fields}
        return ask(Paths, "GET", f"/entities/{segment(entity_id)}/paths/{segment(other_id)}", query)

    @Method
    def merge(self, entity_id: str, entity_ids: Names, **fields: Unpack[Write]) -> Plan[Entity]:
        """Merge the entities `entity_ids` into the entity `entity_id`."""
        return send(Entity, "POST", f"/entities/{segment(entity_id)}/merge", {"entity_ids": entity_ids, **fields})

    @Method
    def split(self, entity_id: str, name: str, **fields: Unpack[Split]) -> Plan[Entity]:
        return send(Entity, "POST", f"/entities/{segment(entity_id)}/split", {"name": name, **fields})
