"""The page record."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("record", Role.READER)
def record(visit: Visit) -> View:
    return View("page.html")
