"""An entity's neighbourhood, and the paths between two. Both load a bounded part of the graph."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.sql import all_of
from keepwell.store.graph import selectors
from keepwell.store.graph.selectors import Edge, Entity
from keepwell.store.memories.clocks import Clocks

MEMORIES_EACH_HOP = 1000
PARTIAL_PATHS = 50_000


class Neighbourhood(BaseModel):
    entity: Entity
    entities: list[Entity]
    relations: list[Edge]
    truncated: bool
    """Whether there are more relations, which are older or farther."""


class Paths(BaseModel):
    paths: list[list[Edge]]
    """Shortest first."""
    truncated: bool
    """Whether the search stopped at a bound, so that there may be more."""


@dataclass
class _Walk:
    actor: Actor
    clocks: Clocks
    predicates: Collection[str]
    edges: dict[tuple[object, ...], Edge] = field(default_factory=dict)
    truncated: bool = False

    def load_around(self, start: UUID, hops: int) -> None:
        visible = all_of([selectors.seen(self.actor, self.clocks), selectors.stating(self.predicates)])
        frontier = {start}
        reached = {start}
        for _ in range(hops):
            rows = list(selectors.naming(frontier, visible).order_by("-valid_from", "id")[: MEMORIES_EACH_HOP + 1])
            self.truncated |= len(rows) > MEMORIES_EACH_HOP
            ahead = set()
            for edge in selectors.edges_of(rows, self.clocks):
                ends = {edge.subject.id, edge.object.id}
                if ends & frontier and (not self.predicates or edge.predicate in self.predicates):
                    self.edges.setdefault((edge.subject.id, edge.predicate, edge.object.id, edge.negated), edge)
                    if not edge.negated:
                        ahead |= ends
            frontier = ahead - reached
            reached |= ahead


def neighbourhood(
    actor: Actor, entity_id: UUID, clocks: Clocks, *, depth: int, predicates: Collection[str], limit: int
) -> Neighbourhood:
    entity = selectors.get_entity(actor, entity_id, clocks)
    walk = _Walk(actor, clocks, predicates)
    walk.load_around(entity_id, depth)
    edges = list(walk.edges.values())[:limit]
    ids = {node.id for edge in edges for node in (edge.subject, edge.object)} - {entity_id}
    more = walk.truncated or len(walk.edges) > limit
    return Neighbourhood(
        entity=entity, entities=selectors.entities(actor, ids, clocks), relations=edges, truncated=more
    )


def paths(
    actor: Actor,
    ends: tuple[UUID, UUID],
    clocks: Clocks,
    *,
    hops: int,
    predicates: Collection[str],
    directed: bool,
    limit: int,
) -> Paths:
    walk = _Walk(actor, clocks, predicates)
    # The graph is loaded from both ends, so that a hub in the middle need not be loaded whole.
    for end, share in zip(ends, ((hops + 1) // 2, max(hops // 2, 1)), strict=True):
        selectors.get_entity(actor, end, clocks)
        walk.load_around(end, share)
    found, exhausted = shortest_paths(walk.edges.values(), ends, hops=hops, directed=directed, limit=limit)
    return Paths(paths=found, truncated=walk.truncated or not exhausted)


def shortest_paths(
    edges: Iterable[Edge], ends: Sequence[UUID], *, hops: int, directed: bool, limit: int
) -> tuple[list[list[Edge]], bool]:
    """Returns the paths that visit no entity twice and use no negated relation, and whether those are all."""
    onward: dict[UUID, list[tuple[UUID, Edge]]] = defaultdict(list)
    for edge in edges:
        if not edge.negated:
            onward[edge.subject.id].append((edge.object.id, edge))
            if not directed:
                onward[edge.object.id].append((edge.subject.id, edge))
    found: list[list[Edge]] = []
    waiting = deque([([ends[0]], list[Edge]())])
    tried = 0
    while waiting:
        visited, path = waiting.popleft()
        for entity, edge in onward[visited[-1]]:
            tried += 1
            if tried > PARTIAL_PATHS or (entity == ends[1] and len(found) == limit):
                return found, False
            if entity == ends[1] and entity not in visited:
                found.append([*path, edge])
            elif entity not in visited and len(path) + 1 < hops:
                waiting.append(([*visited, entity], [*path, edge]))
    return found, True
