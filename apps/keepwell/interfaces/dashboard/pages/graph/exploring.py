"""The graph: a picture of one entity's relations, and the memories that back them."""

from dataclasses import replace
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import paginate
from keepwell.core.scope import Scope
from keepwell.core.shapes import Instant, Name, Paged, Scoped
from keepwell.interfaces.dashboard.pages.graph import layout
from keepwell.interfaces.dashboard.pages.graph.hubs import hubs, with_entities
from keepwell.interfaces.dashboard.pages.people import directory
from keepwell.interfaces.dashboard.replies import Render
from keepwell.interfaces.dashboard.routing import page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.graph import selectors
from keepwell.store.graph.selectors import Entity
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import Clocks, Timed, clocks_for

_LATEST_FIRST = ("-valid_from", "-created_at", "-id")
_USERS_PER_PAGE = 12
_HUBS_PER_USER = 5
_HUBS_OFFERED = 20
_MENTIONS_SHOWN = 5


class GraphQuery(Scoped, Paged):
    entity: Name | None = None
    """The entity's id, or a part of its name."""
    as_of: Instant | None = None
    limit: Annotated[int, Field(ge=1, le=50)] = 16
    """How many memories are drawn at once."""

    @property
    def entity_id(self) -> UUID | None:
        try:
            return UUID(self.entity or "")
        except ValueError:
            return None


@page("graph", Role.READER)
def graph(visit: Visit, query: GraphQuery) -> Render:
    """Draws an entity, by default the scope's best-connected one. With no scope either, it lists the users."""
    actor = visit.actor
    scope = query.scope
    clocks = clocks_for(actor, Timed(as_of=query.as_of))
    context: dict[str, Any] = {"query": query, "as_of": query.as_of and query.as_of.isoformat()}
    if scope == Scope() and not query.entity:
        return Render("graph/start.html", context | _start_context(actor, clocks, query.cursor))
    entity = None
    name = (query.entity or "").strip()
    if query.entity_id:
        # The entity is looked up without `as_of`, so that its page still opens for a time before it was known.
        entity = selectors.get_entity(actor, query.entity_id, replace(clocks, as_of=None))
        name = ""
        scope = Scope(entity.user_id or "", entity.agent_id or "", entity.run_id or "", entity.shared or "")
    [offered] = hubs(actor, [visibility.managed(actor, scope)], clocks, each=_HUBS_OFFERED, name=name)
    entity = entity or next((hub.entity for hub in offered), None)
    drawn = _neighbourhood(actor, entity, clocks, query) if entity else {}
    return Render("graph/entity.html", context | drawn | {"scope": scope, "name": name, "hubs": offered})


def _start_context(actor: Actor, clocks: Clocks, cursor: str | None) -> dict[str, Any]:
    users = directory.users(
        actor, containing="", after=cursor or "", limit=_USERS_PER_PAGE, with_memory=with_entities(clocks)
    )
    scopes = [Scope(user_id) for user_id in users.rows]
    if not cursor:
        scopes += [Scope(shared="project"), Scope(shared="workspace")]
    conditions = [visibility.managed(actor, scope) for scope in scopes]
    found = zip(scopes, hubs(actor, conditions, clocks, each=_HUBS_PER_USER) if scopes else [], strict=True)
    return {"page": users, "cards": [(scope, best) for scope, best in found if best]}


def _neighbourhood(actor: Actor, entity: Entity, clocks: Clocks, paged: Paged) -> dict[str, Any]:
    mentioning = selectors.naming([entity.id], selectors.seen(actor, clocks))
    has_relation = selectors.stating([]).condition
    found = paginate(mentioning.filter(has_relation), _LATEST_FIRST, paged)
    edges = [edge for edge in selectors.edges_of(found.rows, clocks) if entity.id in (edge.subject.id, edge.object.id)]
    # A memory may use an alias of an entity or lack its type, so the edges get the resolved entities.
    ends = {node.id for edge in edges for node in (edge.subject, edge.object)} - {entity.id}
    known = {one.id: one for one in [entity, *selectors.entities(actor, ends, clocks)]}
    for edge in edges:
        edge.subject = known.get(edge.subject.id, edge.subject)
        edge.object = known.get(edge.object.id, edge.object)
    return {
        "entity": entity,
        "aliases": [alias for alias in entity.aliases if alias.casefold() != entity.name.casefold()],
        "page": found,
        "edges": edges,
        "pictures": {"fan": layout.fan(entity, edges), "tree": layout.tree(entity, edges)},
        "mentions": list(mentioning.exclude(has_relation).order_by(*_LATEST_FIRST)[:_MENTIONS_SHOWN]),
    }
