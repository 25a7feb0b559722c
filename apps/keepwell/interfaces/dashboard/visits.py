"""Defines `Visit`, which every handler takes: a request with its person's membership, project and actor."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid, NotFound
from keepwell.interfaces.dashboard.replies import ConfirmationRequired
from keepwell.workspaces.accounts import members
from keepwell.workspaces.accounts.models import Membership, Person
from keepwell.workspaces.projects.models import Project


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    membership: Membership
    project: Project
    actor: Actor

    @property
    def can(self) -> dict[str, bool]:
        """Says which roles the person has, for templates: `{% if visit.can.admin %}`."""
        return {role.value: self.actor.has(role) for role in Role}

    def url(self, name: str, /, *parts: object, **query: object) -> str:
        """Returns the address of a page of this project. Parameters that are None or empty are left out."""
        path = reverse(f"dashboard:{name}", args=[self.membership.workspace.name, self.project.name, *parts])
        given = urlencode({key: value for key, value in query.items() if value not in (None, "")}, doseq=True)
        return f"{path}?{given}" if given else path

    def confirm(
        self, title: str, detail: str, *, button: str, typed: str = "", options: dict[str, str] | None = None
    ) -> None:
        """Returns only if the person has confirmed, and has typed `typed`. Call it before anything hard to undo."""
        if "confirmed" not in self.request.POST:
            raise ConfirmationRequired(title, detail, button, typed, options or {})
        if typed and self.request.POST["confirmed"].strip() != typed.strip():
            raise Invalid(f"To go on, type “{typed}” exactly.")


def membership_of(person: Person, workspace: str) -> Membership:
    """Returns the person's membership. The error does not tell an outsider whether the workspace exists."""
    found = Membership.objects.filter(person=person, workspace__name=workspace).select_related("workspace").first()
    if found is None:
        raise NotFound("There is no such workspace, or you are not a member of it.")
    return found


def visit_to(request: HttpRequest, person: Person, workspace: str, project: str) -> Visit:
    membership = membership_of(person, workspace)
    found = Project.objects.filter(workspace_id=membership.workspace_id, name=project).first()
    if found is None:
        raise NotFound("There is no such project.")
    return Visit(request, membership, found, members.actor_for(membership, found))
