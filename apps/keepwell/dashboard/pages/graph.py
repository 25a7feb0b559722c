"""The graph: an entity's neighbourhood."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("graph", Role.READER)
def graph(visit: Visit) -> View:
    return View("page.html")
