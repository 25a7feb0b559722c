"""Who may see which rows. The conditions fit every table that has the scope columns."""

from keepwell.core.actor import Actor
from keepwell.core.errors import Forbidden, Invalid
from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.sql import FALSE, TRUE, Sql, all_of, any_of, sql
from keepwell.store.memories.clocks import IN_FORCE, Clocks

DECISIONS = "decisions"
# The default namespace of the LangGraph store.
_GRAPH_STORE = "langgraph"


def recallable(actor: Actor, named: Scope, *, all_runs: bool = False) -> Sql:
    """Returns the condition for search and context: each id that a record carries must be one that the call covers."""
    if named.shared:
        return managed(actor, named)
    if all_runs and actor.bound.run_id:
        raise Forbidden("This key is bound to one run, so it cannot set all_runs.", code="outside_binding")
    scope = actor.stamp(named)
    matches = {name: sql(f"{name} = %s", scope.ids[name]) for name in ID_NAMES if name in scope.ids}
    carries_one = any_of(matches.values())
    if len(scope.ids) == 1:
        # `carries_one` already tests a lone id. Testing it again would cost PostgreSQL more to plan than to run.
        matches = dict.fromkeys(matches, TRUE)
    user = matches.get("user_id", FALSE)
    agent = matches.get("agent_id", FALSE)
    run = matches.get("run_id", FALSE)
    other_runs = FALSE
    if all_runs:
        other_runs = any_of([user, FALSE if actor.bound.user_id else agent])
    own = all_of(
        [
            sql("realm_id = %s", actor.project_id),
            carries_one,
            any_of([sql("user_id = ''"), user]),
            any_of([sql("run_id = ''"), run, other_runs]),
            any_of([sql("agent_id = ''"), agent if scope.agent_id else any_of([user, run])]),
            _without_graph_items(actor),
        ]
    )
    return all_of([any_of([own, _shared(actor, "project"), _shared(actor, "workspace")]), _namespaces(actor)])


def managed(actor: Actor, named: Scope) -> Sql:
    """Returns the condition for list and delete: each id that is named must match, and the others may be anything."""
    if named.shared:
        if named.ids:
            raise Invalid.field("shared", "cannot be set together with user_id, agent_id or run_id")
        return all_of([_shared(actor, named.shared), _namespaces(actor)])
    ids = [sql(f"{name} = %s", value) for name, value in actor.ids_to_match(named).items()]
    realm = sql("realm_id = %s", actor.project_id) if ids else sql("realm_id IN (%s, %s)", *actor.realms)
    return all_of([realm, *ids, _namespaces(actor)])


def unshared(actor: Actor) -> Sql:
    """Returns the condition for all that the key may manage, less what is shared."""
    return all_of([managed(actor, Scope()), sql("realm_id = %s AND shared = ''", actor.project_id)])


def readable(actor: Actor) -> Sql:
    """Returns the condition for reads by id: whatever some search with this key could find."""
    ids = [sql(f"{name} IN ('', %s)", value) for name, value in actor.fixed_ids.items()]
    in_reach = any_of([sql("shared = ''"), _open_when_shared(actor)])
    return all_of(
        [sql("realm_id IN (%s, %s)", *actor.realms), *ids, in_reach, _without_graph_items(actor), _namespaces(actor)]
    )


def without_proposals(actor: Actor) -> Sql:
    """Keeps from an end user the shared memories that are pending or were rejected. Reads of any status need it."""
    return TRUE if actor.has_record else sql("shared = '' OR standing = 'accepted'")


def not_overruled(actor: Actor, clocks: Clocks) -> Sql:
    """An admin's shared memory hides those with its key in narrower scopes, for as long as it holds."""
    shared = sql("realm_id IN (%s, %s) AND shared <> '' AND origin = 'admin' AND key <> ''", *actor.realms)
    narrower = "unnest(CASE shared WHEN 'workspace' THEN ARRAY['project', ''] ELSE ARRAY[''] END)"
    return sql(
        f"key = '' OR (key, shared) NOT IN (SELECT key, {narrower} FROM memories_memory WHERE %s)",
        all_of([shared, clocks.condition(IN_FORCE)]),
    )


def _shared(actor: Actor, level: str) -> Sql:
    at_level = sql("realm_id = %s AND shared = %s", actor.realm_of(Scope(shared=level)), level)
    return all_of([at_level, _open_when_shared(actor)])


def _open_when_shared(actor: Actor) -> Sql:
    return TRUE if actor.has_record else sql("namespace <> %s", DECISIONS)


def _without_graph_items(actor: Actor) -> Sql:
    """An item that the LangGraph store filed under its agent alone may be about any user, so no end user reads it."""
    if actor.has_record and not actor.closed_to_users:
        return TRUE
    return sql("namespace <> %s OR user_id <> '' OR run_id <> '' OR shared <> ''", _GRAPH_STORE)


def _namespaces(actor: Actor) -> Sql:
    return sql("namespace = ANY(%s)", list(actor.namespaces)) if actor.namespaces else TRUE
