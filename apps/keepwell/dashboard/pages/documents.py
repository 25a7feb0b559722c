"""The page documents."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("documents", Role.READER)
def documents(visit: Visit) -> View:
    return View("page.html")
