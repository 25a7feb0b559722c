"""Logged recalls, and their replay."""

from uuid import UUID

from keepwell.core.actor import Role
from keepwell.dashboard.replies import View
from keepwell.dashboard.routing import page
from keepwell.dashboard.visits import Visit


@page("playground/recalls/<uuid:recall_id>", Role.READER)
def recall(visit: Visit, recall_id: UUID) -> View:
    return View("page.html")
