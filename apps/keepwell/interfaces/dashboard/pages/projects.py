"""Projects: making, renaming and deleting them, and deleting the workspace."""

from uuid import UUID

from django.urls import reverse

from keepwell.billing.metering.plans import hosted
from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Name, Paged, Shape
from keepwell.interfaces.dashboard import navigation
from keepwell.interfaces.dashboard.forms import Editing
from keepwell.interfaces.dashboard.replies import Dialog, Done, Fragment, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.lifecycle.erasure import project_deletion
from keepwell.lifecycle.erasure.receipts import Receipt
from keepwell.workspaces.projects import managing


class ProjectName(Editing):
    name: Name


class ProjectSearch(Shape):
    containing: Name = ""


@page("projects", Role.OWNER)
def projects(visit: Visit, query: Paged) -> Render:
    rows = managing.projects(visit.actor).select_related("branched_from")
    return Render("projects/list.html", {"page": paginate(rows, NEWEST_FIRST, query)})


@page("projects/find", Role.READER)
def find_projects(visit: Visit, query: ProjectSearch) -> Fragment:
    """Answers the search field of the sidebar's project switcher."""
    return Fragment("projects/places.html", {"places": navigation.places(visit, query.containing)})


@action("projects/create", Role.OWNER)
def create_project(visit: Visit, form: ProjectName) -> Done:
    created = managing.create(visit.actor, form.name)
    return Done(f"The project “{created.name}” is ready.", _project_url("overview", visit, created.name))


@page("projects/<uuid:project_id>/name", Role.OWNER)
def project_name(visit: Visit, project_id: UUID) -> Dialog:
    return Dialog("projects/rename.html", {"project": managing.get(visit.actor, project_id)})


@action("projects/<uuid:project_id>/rename", Role.OWNER)
def rename_project(visit: Visit, project_id: UUID, form: ProjectName) -> Done:
    if not form.changes({"name": form.name}, {"name": managing.get(visit.actor, project_id).name}):
        return Done("Nothing was changed.")
    renamed = managing.rename(visit.actor, project_id, form.name)
    current = renamed if project_id == visit.project.id else visit.project
    return Done(f"The project is now called “{renamed.name}”.", _project_url("projects", visit, current.name))


@action("projects/<uuid:project_id>/delete", Role.OWNER)
def delete_project(visit: Visit, project_id: UUID) -> Dialog:
    name = managing.get(visit.actor, project_id).name
    visit.confirm(
        f"Delete the project “{name}”?",
        "Its memories, documents, ledger and keys go for good. Its branches stay, "
        "as does what it shared with the workspace.",
        button="Delete project",
        typed=name,
    )
    receipt = project_deletion.delete_project(visit.actor, project_id)
    elsewhere = reverse("dashboard:workspace", args=[visit.membership.workspace.name])
    return _receipt_dialog(name, receipt, elsewhere if project_id == visit.project.id else visit.url("projects"))


@action("projects/delete-workspace", Role.OWNER)
def delete_workspace(visit: Visit) -> Dialog:
    name = visit.membership.workspace.name
    billing_note = (
        " A subscription ends at once: usage so far is invoiced, and the fee is not refunded." if hosted() else ""
    )
    visit.confirm(
        f"Delete the workspace “{name}”?",
        f"All its projects, memories, documents and keys go for good. Its members keep their accounts.{billing_note}",
        button="Delete workspace",
        typed=name,
    )
    return _receipt_dialog(
        name, project_deletion.delete_workspace(visit.actor, confirm=name), reverse("dashboard:home")
    )


def _project_url(name: str, visit: Visit, project: str) -> str:
    return reverse(f"dashboard:{name}", args=[visit.membership.workspace.name, project])


def _receipt_dialog(name: str, receipt: Receipt, onward: str) -> Dialog:
    return Dialog("projects/deleted.html", {"name": name, "receipt": receipt, "onward": onward})
