"""A project's first page."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit
from keepwell.maintenance.stats import stats


@page("", Role.READER)
def overview(visit: Visit) -> View:
    return View("overview/page.html", {"stats": stats(visit.actor)})
