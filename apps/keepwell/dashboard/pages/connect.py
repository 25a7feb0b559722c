"""The page connect."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("connect", Role.READER)
def connect(visit: Visit) -> View:
    return View("page.html")
