"""Takes a person who names no project to one of theirs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from keepwell.accounts import members
from keepwell.accounts.models import Membership, Person
from keepwell.core.actor import Role
from keepwell.core.errors import KeepwellError
from keepwell.core.storable import require_storable
from keepwell.dashboard import responses
from keepwell.dashboard.visits import membership_of
from keepwell.projects.lookup import ensure_project
from keepwell.projects.models import Project


def home(request: HttpRequest) -> HttpResponse:
    if not isinstance(request.user, Person):
        return responses.to_sign_in(request)
    newest = Membership.objects.filter(person=request.user).order_by("-created_at")
    names = newest.values_list("workspace__name", flat=True)
    name = names.filter(workspace__in=[request.session.get("workspace")]).first() or names.first()
    return redirect("dashboard:workspace", name) if name else redirect("accounts:new_workspace")


def workspace(request: HttpRequest, workspace: str) -> HttpResponse:
    """If its last project was deleted, an owner can make one here."""
    if not isinstance(request.user, Person):
        return responses.to_sign_in(request)
    try:
        require_storable(workspace, ("address",))
        membership = membership_of(request.user, workspace)
    except KeepwellError as error:
        return responses.problem(request, None, error)
    project = Project.objects.filter(workspace_id=membership.workspace_id).order_by("created_at").first()
    owner = members.actor_in(membership).has(Role.OWNER)
    if project is None and owner and request.method == "POST":
        project = ensure_project(workspace, "default")
    if project is None:
        return render(request, "dashboard/no_project.html", {"workspace": workspace, "owner": owner})
    return redirect("dashboard:overview", workspace, project.name)
