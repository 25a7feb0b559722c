"""The list of memories."""

from uuid import UUID

from keepwell.core.actor import Role
from keepwell.dashboard.replies import Part
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("memories", Role.READER)
def memories(visit: Visit) -> Part:
    return Part("memories/table.html")


@page("memories/<uuid:memory_id>", Role.READER)
def memory(visit: Visit, memory_id: UUID) -> Part:
    return Part("memories/table.html")
