"""Logged recalls, and their replay."""

from uuid import UUID

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Scoped
from keepwell.interfaces.dashboard.replies import Render
from keepwell.interfaces.dashboard.routing import page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.recall.search import log
from keepwell.recall.search.models import LoggedRecall
from keepwell.recall.search.replay import replay
from keepwell.workspaces.projects.models import Key
from keepwell.workspaces.projects.settings import settings_of


class Listing(Scoped, Paged):
    pass


@page("playground/recalls", Role.READER)
def recalls(visit: Visit, query: Listing) -> Render:
    found = paginate(log.recalls(visit.actor, query.scope), NEWEST_FIRST, query)
    names = _key_names(visit, found.rows)
    rows = [(row, names.get(row.key_id)) for row in found.rows]
    days = settings_of(visit.actor).recall_log_days
    return Render("playground/recalls.html", {"page": found, "rows": rows, "query": query, "days": days})


@page("playground/recalls/<uuid:recall_id>", Role.READER)
def recall(visit: Visit, recall_id: UUID) -> Render:
    logged = log.get_recall(visit.actor, recall_id)
    results = replay(visit.actor, recall_id).results
    key = _key_names(visit, [logged]).get(logged.key_id)
    changed = sum(bool(one.changed) for one in results)
    return Render("playground/recall.html", {"recall": logged, "results": results, "key": key, "changed": changed})


def _key_names(visit: Visit, rows: list[LoggedRecall]) -> dict[UUID | None, str]:
    """Returns the names of the keys that made the recalls, or none if the person may not list keys."""
    if not visit.actor.has(Role.ADMIN):
        return {}
    keys = Key.objects.filter(project=visit.project, id__in={row.key_id for row in rows})
    return {key.id: key.name or key.prefix for key in keys}
