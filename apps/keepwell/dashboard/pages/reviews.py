"""Review."""

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("reviews", Role.ADMIN)
def reviews(visit: Visit) -> View:
    return View("page.html")


@page("reviews/<uuid:review_id>", Role.ADMIN)
def review(visit: Visit, review_id: object) -> View:
    return View("page.html")
