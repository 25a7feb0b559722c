"""Routes for consolidation and profiles."""

from keepwell.core.actor import Actor, Role
from keepwell.core.shapes import Scoped
from keepwell.interfaces.api.routing import route
from keepwell.operations.shown import ShownOperation
from keepwell.recall.profile import Profile, ProfileQuery, profile_of
from keepwell.store.memories.clocks import clocks_for
from keepwell.writing.consolidation import jobs


class NewConsolidation(Scoped):
    pass


@route("POST /consolidations", Role.AGENT, {202: ShownOperation}, example={"user_id": "u1"})
def consolidate(actor: Actor, body: NewConsolidation) -> ShownOperation:
    """Consolidate a scope now.

    The operation's result lists what was merged, superseded, flagged, marked stale or expired, and observed.
    """
    return ShownOperation.of(jobs.start(actor, body.scope))


@route("GET /profile", Role.READER, {200: Profile})
def get_profile(actor: Actor, query: ProfileQuery) -> Profile:
    """Read a user's profile: who they are, their preferences, people, standing instructions and observations."""
    return profile_of(actor, query.scope, clocks_for(actor, query), all_runs=query.all_runs, limit=query.limit)
