"""The playground: try a search or a context as any scope."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("playground", Role.READER)
def playground(visit: Visit) -> View:
    return View("page.html")
