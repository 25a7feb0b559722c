"""Who may see which rows. The conditions fit every table that has the scope columns."""

from keepwell.core.actor import Actor
from keepwell.core.errors import Forbidden, Invalid
from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.sql import FALSE, TRUE, Sql, all_of, any_of, sql
from keepwell.memories.clocks import IN_FORCE, Clocks


def recallable(actor: Actor, named: Scope, *, all_runs: bool = False) -> Sql:
    """For search and context: every id that a record carries must pass."""
    if named.shared:
        return managed(actor, named)
    if all_runs and actor.bound.run_id:
        raise Forbidden("This key is bound to one run, so it cannot set all_runs.", code="outside_binding")
    scope = actor.stamp(named)
    user, agent, run = (sql(f"{n} = %s", scope.ids[n]) if n in scope.ids else FALSE for n in ID_NAMES)
    carries_one = any_of([user, agent, run])
    if len(scope.ids) == 1:
        # A lone id is then known to match. Planning this condition costs PostgreSQL more than running it.
        user, agent, run = (TRUE if name in scope.ids else FALSE for name in ID_NAMES)
    other_runs = any_of([user, FALSE if actor.bound.user_id else agent]) if all_runs else FALSE
    own = all_of(
        [
            sql("realm_id = %s", actor.project_id),
            carries_one,
            any_of([sql("user_id = ''"), user]),
            any_of([sql("run_id = ''"), run, other_runs]),
            any_of([sql("agent_id = ''"), agent if scope.agent_id else any_of([user, run])]),
        ]
    )
    return all_of([any_of([own, _shared(actor, "project"), _shared(actor, "workspace")]), _namespaces(actor)])


def managed(actor: Actor, named: Scope) -> Sql:
    """For list and delete: each id named must match, and the others are free."""
    if named.shared:
        if named.ids:
            raise Invalid.field("shared", "cannot be set together with user_id, agent_id or run_id")
        return all_of([_shared(actor, named.shared), _namespaces(actor)])
    ids = [sql(f"{name} = %s", value) for name, value in actor.stamp(named).ids.items()]
    realm = sql("realm_id = %s", actor.project_id) if ids else sql("realm_id IN (%s, %s)", *actor.realms)
    return all_of([realm, *ids, _namespaces(actor)])


def unshared(actor: Actor) -> Sql:
    """All that the key may manage, of the records that carry ids."""
    return all_of([managed(actor, Scope()), sql("realm_id = %s AND shared = ''", actor.project_id)])


def readable(actor: Actor) -> Sql:
    """For reads by id: whatever some search with this key could find."""
    ids = [sql(f"{name} IN ('', %s)", value) for name, value in actor.bound.ids.items()]
    return all_of([sql("realm_id IN (%s, %s)", *actor.realms), *ids, _namespaces(actor)])


def not_overruled(actor: Actor, clocks: Clocks) -> Sql:
    """An admin's shared memory hides those with its key in narrower scopes, for as long as it holds."""
    shared = sql("realm_id IN (%s, %s) AND shared <> '' AND origin = 'admin' AND key <> ''", *actor.realms)
    narrower = "unnest(CASE shared WHEN 'workspace' THEN ARRAY['project', ''] ELSE ARRAY[''] END)"
    return sql(
        f"key = '' OR (key, shared) NOT IN (SELECT key, {narrower} FROM memories_memory WHERE %s)",
        all_of([shared, clocks.condition(IN_FORCE)]),
    )


def _shared(actor: Actor, level: str) -> Sql:
    return sql("realm_id = %s AND shared = %s", actor.realm_of(Scope(shared=level)), level)


def _namespaces(actor: Actor) -> Sql:
    return sql("namespace = ANY(%s)", list(actor.namespaces)) if actor.namespaces else TRUE
