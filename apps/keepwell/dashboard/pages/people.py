"""People: the project's end users."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("people", Role.READER)
def people(visit: Visit) -> View:
    return View("page.html")


@page("people/one", Role.READER)
def person(visit: Visit) -> View:
    return View("page.html")
