"""The two addresses that name no project. Each redirects the person to one of their projects."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from keepwell.core.actor import Role
from keepwell.core.errors import KeepwellError
from keepwell.core.storable import require_storable
from keepwell.interfaces.dashboard import responses
from keepwell.interfaces.dashboard.visits import membership_of
from keepwell.workspaces.accounts import members
from keepwell.workspaces.accounts.models import Membership, Person
from keepwell.workspaces.projects import managing
from keepwell.workspaces.projects.models import Project


def home(request: HttpRequest) -> HttpResponse:
    """Redirects to the workspace that the session names, or else to the one that the person joined last."""
    if not isinstance(request.user, Person):
        return responses.to_sign_in(request)
    newest = Membership.objects.filter(person=request.user).order_by("-created_at")
    names = newest.values_list("workspace__name", flat=True)
    name = names.filter(workspace__in=[request.session.get("workspace")]).first() or names.first()
    return redirect("dashboard:workspace", name) if name else redirect("accounts:new_workspace")


def workspace(request: HttpRequest, workspace: str) -> HttpResponse:
    """Redirects to the workspace's oldest project. If it has no project left, an owner can create one here."""
    if not isinstance(request.user, Person):
        return responses.to_sign_in(request)
    try:
        require_storable(workspace, ("address",))
        membership = membership_of(request.user, workspace)
    except KeepwellError as error:
        return responses.problem(request, None, error)
    project = Project.objects.filter(workspace_id=membership.workspace_id).order_by("created_at").first()
    if project:
        return redirect("dashboard:overview", workspace, project.name)
    actor = members.actor_in(membership)
    others = request.user.memberships.exclude(id=membership.id).order_by("workspace__name")
    context = {
        "workspace": workspace,
        "owner": actor.has(Role.OWNER),
        "others": others.values_list("workspace__name", flat=True),
    }
    if not (context["owner"] and request.method == "POST"):
        return render(request, "dashboard/no_project.html", context)
    try:
        return redirect("dashboard:overview", workspace, managing.create(actor, request.POST.get("name", "")).name)
    except KeepwellError as error:
        return render(request, "dashboard/no_project.html", context | {"error": error}, status=error.status)
