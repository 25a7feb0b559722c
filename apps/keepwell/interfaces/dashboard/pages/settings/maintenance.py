"""Maintenance: reindexing, compacting, and changing the workspace's embedder."""

from keepwell.core.actor import Role
from keepwell.core.shapes import Shape
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.lifecycle.maintenance import compaction, embedder_move, embedders, reindex
from keepwell.operations.models import Operation


class Move(Shape):
    model: str


class Compaction(Shape):
    drop_old_vectors: bool = False


@page("settings/maintenance", Role.ADMIN)
def maintenance(visit: Visit) -> Render:
    embedder = embedders.status(visit.actor) if visit.actor.has(Role.OWNER) else None
    return Render("settings/maintenance.html", {"embedder": embedder})


@action("settings/maintenance/reindex", Role.ADMIN)
def reindex_project(visit: Visit) -> Done:
    detail = "Every text is embedded again. Searches go on, and writes wait while the memories’ rows are replaced."
    visit.confirm("Reindex this project?", detail, button="Reindex")
    return _open_operation(visit, reindex.start(visit.actor, with_workspace=visit.actor.has(Role.OWNER)))


@action("settings/maintenance/compact", Role.OWNER)
def compact_workspace(visit: Visit, form: Compaction) -> Done:
    if form.drop_old_vectors:
        detail = "The workspace can then no longer be rolled back to an earlier embedder."
        visit.confirm("Drop the old vectors?", detail, button="Drop them")
    return _open_operation(visit, compaction.start(visit.actor, drop_old_vectors=form.drop_old_vectors))


@action("settings/maintenance/move", Role.OWNER)
def move_embedder(visit: Visit, form: Move) -> Done:
    source = embedders.chosen(form.model)
    detail = "Every passage of every project is embedded again. Search uses the present model until that is done."
    visit.confirm(f"Move the workspace to {form.model}?", detail, button="Move")
    return _open_operation(visit, embedder_move.start(visit.actor, source))


@action("settings/maintenance/rollback", Role.OWNER)
def roll_back_embedder(visit: Visit) -> Done:
    detail = "A move that is under way stops. Otherwise the workspace returns to the embedder that it had before."
    visit.confirm("Roll the embedder back?", detail, button="Roll back")
    return _open_operation(visit, embedder_move.roll_back(visit.actor))


def _open_operation(visit: Visit, operation: Operation) -> Done:
    return Done(to=visit.url("operation", operation.id))
