"""The list of memories, with its search and filters."""

from typing import get_args

from keepwell.core.actor import Origin, Role
from keepwell.interfaces.dashboard.replies import Render
from keepwell.interfaces.dashboard.routing import page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.memories.browsing import Browsing, browse
from keepwell.store.memories.clocks import Timed, clocks_for
from keepwell.store.memories.kinds import Kind
from keepwell.store.memories.shown import Memory
from keepwell.store.memories.state import State

_STATUSES = {
    "": "In force",
    "active": "Active",
    "stale": "Stale",
    "conflicted": "In conflict",
    "pending": "Awaiting review",
    "superseded": "Superseded",
    "expired": "Expired",
    "deleted": "Deleted",
    "all": "All but deleted",
}
# These filters are in a collapsed section, which opens if any of them is set.
_COLLAPSED_FILTERS = {"user_id", "agent_id", "run_id", "shared", "namespace", "key", "kind", "origin", "since", "until"}


@page("memories", Role.READER)
def memories(visit: Visit, query: Browsing) -> Render:
    clocks = clocks_for(visit.actor, Timed(as_of=query.as_of))
    found = browse(visit.actor, query, clocks)
    context = {
        "page": found,
        "memories": [Memory.of(State.model_validate(row), clocks) for row in found.rows],
        "query": query,
        "as_of": query.as_of,
        "narrowed": query.model_fields_set - {"limit", "cursor"},
        "folded": query.model_fields_set & _COLLAPSED_FILTERS,
    }
    return Render(
        "memories/list.html", context | {"statuses": _STATUSES, "kinds": get_args(Kind), "origins": list(Origin)}
    )
