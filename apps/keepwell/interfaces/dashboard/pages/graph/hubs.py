"""Finds the hubs of a graph, which are the entities with the most relations. The graph's page starts from them."""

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
    """Returns a condition for the memories that are in force and mention an entity."""
    return all_of([clocks.condition(IN_FORCE), sql("EXISTS (SELECT FROM memories_naming WHERE memory_row = row)")])


def hubs(actor: Actor, scopes: Sequence[Sql], clocks: Clocks, *, each: int, name: str = "") -> list[list[Hub]]:
    """Returns up to `each` hubs for each scope, judged by its latest memories.

    With `name`, only entities whose names contain it count, and an exact match comes first.
    """
    key = name_key(name)
    name_matches = TRUE
    mentions_name = TRUE
    if name:
        name_matches = sql("(strpos(alias, %(key)s) > 0 OR strpos(lower(known_as), %(key)s) > 0)", key=key)
        mentions_name = sql("row IN (SELECT memory_row FROM memories_naming WHERE %s)", name_matches)
    rankings = [
        sql(
            """(SELECT %(scope_index)s::integer AS scope_index, entity_id, bool_or(alias = %(key)s) AS is_exact,
                       count(DISTINCT memory_row) FILTER (WHERE predicates <> '') AS relation_count
                FROM memories_naming
                WHERE %(name_matches)s AND memory_row = ANY(ARRAY(
                    SELECT row FROM memories_memory WHERE %(memories)s ORDER BY known_from DESC LIMIT %(latest)s
                ))
                GROUP BY entity_id
                ORDER BY is_exact DESC, relation_count DESC, count(*) DESC, min(alias), entity_id
                LIMIT %(each)s)""",
            scope_index=scope_index,
            key=key,
            name_matches=name_matches,
            memories=all_of([scope, clocks.condition(IN_FORCE), mentions_name]),
            latest=_LATEST_MEMORIES,
            each=each,
        )
        for scope_index, scope in enumerate(scopes)
    ]
    rows = joined(" UNION ALL ", rankings).fetch()
    entities = {entity.id: entity for entity in selectors.entities(actor, [row[1] for row in rows], clocks)}
    found: list[list[Hub]] = [[] for _ in scopes]
    for scope_index, entity_id, _is_exact, relations in rows:
        if entity_id in entities:  # It may have been deleted between the two queries.
            found[scope_index].append(Hub(entities[entity_id], relations))
    return found
