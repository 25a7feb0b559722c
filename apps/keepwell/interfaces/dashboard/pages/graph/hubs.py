"""Finds the entities with the most relations, which are where looking at a graph starts."""

from collections.abc import Sequence
from dataclasses import dataclass

from keepwell.core.actor import Actor
from keepwell.core.sql import TRUE, Sql, all_of, joined, sql
from keepwell.store.graph import selectors
from keepwell.store.graph.selectors import Entity
from keepwell.store.memories.clocks import IN_FORCE, Clocks
from keepwell.store.memories.relations import name_key

_LATEST_MEMORIES = 2000


@dataclass(frozen=True)
class Hub:
    entity: Entity
    relations: int


def with_entities(clocks: Clocks) -> Sql:
    """A condition on memories."""
    return all_of([clocks.condition(IN_FORCE), sql("EXISTS (SELECT FROM memories_naming WHERE memory_row = row)")])


def hubs(actor: Actor, scopes: Sequence[Sql], clocks: Clocks, *, each: int, name: str = "") -> list[list[Hub]]:
    """For each scope, by its latest memories. With a name: of the entities whose names hold it, an exact one first."""
    key = name_key(name)
    named = sql("(strpos(alias, %s) > 0 OR strpos(lower(known_as), %s) > 0)", key, key) if name else TRUE
    naming = sql("row IN (SELECT memory_row FROM memories_naming WHERE %s)", named) if name else TRUE
    rankings = [
        sql(
            """(SELECT %s::integer, entity_id, bool_or(alias = %s),
                       count(DISTINCT memory_row) FILTER (WHERE predicates <> '')
                FROM memories_naming WHERE %s AND memory_row = ANY(ARRAY(
                    SELECT row FROM memories_memory WHERE %s ORDER BY known_from DESC LIMIT %s
                )) GROUP BY entity_id ORDER BY 3 DESC, 4 DESC, count(*) DESC, min(alias), entity_id LIMIT %s)""",
            *(place, key, named, all_of([scope, clocks.condition(IN_FORCE), naming]), _LATEST_MEMORIES, each),
        )
        for place, scope in enumerate(scopes)
    ]
    rows = joined(" UNION ALL ", rankings).fetch()
    entities = {entity.id: entity for entity in selectors.entities(actor, [row[1] for row in rows], clocks)}
    found: list[list[Hub]] = [[] for _ in scopes]
    for place, entity_id, _exact, relations in rows:
        if entity_id in entities:  # unless it was deleted between the two queries
            found[place].append(Hub(entities[entity_id], relations))
    return found
