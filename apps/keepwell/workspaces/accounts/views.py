"""Our own pages around signing in: links, invitations, a new workspace, and deleting one's account."""

from typing import cast
from urllib.parse import urlencode

from allauth.account import views as allauth_views
from allauth.account.adapter import get_adapter
from allauth.account.decorators import reauthentication_required
from allauth.account.utils import perform_login
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from keepwell.core.errors import Conflict, Forbidden, Invalid, NotFound
from keepwell.workspaces.accounts import adapters, invitations, links, ownership, people, workspaces
from keepwell.workspaces.accounts.models import Person

WORKSPACE = "workspace"
"""The session's key for the id of the workspace that the person last made or joined."""


class WorkspaceForm(forms.Form):
    name = forms.CharField(max_length=63, help_text="Letters, digits, spaces, dots, hyphens and underscores.")


class DeletionForm(forms.Form):
    confirm = forms.CharField(label="Type your e-mail address to confirm", max_length=people.ADDRESS_CHARACTERS)
    keep_keys = forms.BooleanField(label="Leave the API keys that I made working, except owner keys", required=False)


@never_cache
def link(request: HttpRequest, token: str) -> HttpResponse:
    """Only the button uses the link up: chat programs and browsers fetch links unasked."""
    found = links.find(token)
    if found and request.method != "POST":
        return render(request, "accounts/link.html", {"person": found.person})
    if not (found and links.use(found)):
        raise NotFound("This sign-in link has expired or has been used. `keepwell accounts link` prints a new one.")
    logout(request)
    return cast(HttpResponse, perform_login(request, found.person))


@never_cache
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    found = invitations.find(token)
    person = request.user if isinstance(request.user, Person) else None
    is_theirs = person is not None and invitations.is_for(found, person)
    if request.method != "POST":
        return render(request, "accounts/invitation.html", {"invitation": found, "is_theirs": is_theirs})
    if person and is_theirs:
        request.session[WORKSPACE] = str(invitations.accept(person, token).workspace_id)
        messages.success(request, f"You have joined {found.workspace.name}.")
        return redirect(settings.LOGIN_REDIRECT_URL)
    logout(request)
    ownership.release(found.email)
    back = urlencode({"next": request.path})
    if Person.objects.filter(email=found.email).exists():
        return redirect(f"{reverse('account_login')}?{back}")
    if settings.SIGNUP == "closed":
        raise Forbidden("This server takes no new accounts. Ask its operator to add you, then open this link again.")
    request.session[adapters.INVITATION] = str(found.id)
    get_adapter().stash_verified_email(request, found.email)
    return redirect(f"{reverse('account_signup')}?{back}")


@login_required
def new_workspace(request: HttpRequest) -> HttpResponse:
    form = WorkspaceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            workspace = workspaces.create(cast(Person, request.user), form.cleaned_data["name"])
        except (Invalid, Conflict) as error:
            form.add_error("name", error.detail.replace("name: ", "The name ", 1))
        else:
            request.session[WORKSPACE] = str(workspace.id)
            return redirect(settings.LOGIN_REDIRECT_URL)
    return render(request, "accounts/new_workspace.html", {"form": form})


@login_required
@reauthentication_required  # type: ignore[untyped-decorator]
def delete_account(request: HttpRequest) -> HttpResponse:
    person = cast(Person, request.user)
    form = DeletionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            if form.cleaned_data["confirm"].lower() != person.email:
                raise Conflict("That is not your address.")
            people.delete(person, keep_keys=form.cleaned_data["keep_keys"])
        except Conflict as error:
            form.add_error("confirm", error.detail)
        else:
            logout(request)
            messages.success(request, "Your account has been deleted.")
            return redirect("account_login")
    return render(request, "accounts/delete_account.html", {"form": form})


@login_required
def sign_in_again(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/sign_in_again.html")


def reset_password(request: HttpRequest) -> HttpResponse:
    """Without mail, it says so before asking for an address, and so cannot tell who has an account."""
    if not settings.SENDS_MAIL:
        return render(request, "accounts/no_mail.html")
    return cast(HttpResponse, allauth_views.password_reset(request))
