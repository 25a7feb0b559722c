"""Undo."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("undo", Role.ADMIN)
def undo(visit: Visit) -> View:
    return View("page.html")
