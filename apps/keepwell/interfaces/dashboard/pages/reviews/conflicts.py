"""Conflicts: memories that contradict each other, where nothing decided which holds."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from keepwell.core import limits
from keepwell.core.actor import Role
from keepwell.core.errors import Conflict
from keepwell.core.shapes import Paged, Shape
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.actions import deleting
from keepwell.store.memories import selectors
from keepwell.store.memories.clocks import IN_FORCE, clocks_for
from keepwell.store.memories.models import Memory
from keepwell.store.memories.state import State


class Rivals(Shape):
    rivals: Annotated[list[UUID], Field(max_length=limits.PAGE)]


@page("reviews/conflicts", Role.ADMIN)
def review_conflicts(visit: Visit, query: Paged) -> Render:
    actor = visit.actor
    clocks = clocks_for(visit.actor)
    found = selectors.list_memories(actor, selectors.Listing(conflicted=True, status=IN_FORCE, **dict(query)), clocks)
    ids = {id_ for row in found.rows for id_ in (row.id, *row.conflicts_with)}
    known = {row.id: row for row in selectors.readable(actor).filter(clocks.condition(IN_FORCE).condition, id__in=ids)}
    groups: list[set[UUID]] = []
    for row in found.rows:
        group = {row.id, *row.conflicts_with} & known.keys()
        if len(group) > 1 and not any(group <= other for other in groups):
            groups.append(group)
    members = [sorted((known[id_] for id_ in group), key=lambda row: row.created_at) for group in groups]
    disputes = [[(one, [other.id for other in rows if _in_conflict(one, other)]) for one in rows] for rows in members]
    return Render("reviews/conflicts.html", {"page": found, "disputes": disputes, "tab": "conflicts"})


@action("reviews/conflicts/<uuid:memory_id>/keep", Role.ADMIN)
def settle_conflict(visit: Visit, memory_id: UUID, form: Rivals) -> Done:
    rows = selectors.readable(visit.actor).filter(clocks_for(visit.actor).condition(IN_FORCE).condition)
    kept = selectors.get_memory(visit.actor, memory_id)
    rivals = [row.id for row in rows.filter(id__in=form.rivals) if _in_conflict(kept, row)]
    if set(rivals) != set(form.rivals):
        raise Conflict("This conflict has changed meanwhile. Load the page again.")
    others = "The other memory is" if len(rivals) == 1 else f"The other {len(rivals)} memories are"
    visit.confirm("Keep only this one?", f"“{kept.text}” stays. {others} deleted.", button="Keep this one")
    outcomes = deleting.delete(visit.actor, rivals, reason=f"It contradicted {kept.id}, which a reviewer kept.")
    if any(outcome.result == "held" for outcome in outcomes):
        return Done("A rule holds the deletion for review.", visit.url("reviews"))
    return Done("The conflict is settled.", visit.url("review_conflicts"))


def _in_conflict(one: Memory | State, other: Memory) -> bool:
    # Consolidation does not flag an admin's memory, so a flag may be on one side only.
    return other.id in one.conflicts_with or one.id in other.conflicts_with
