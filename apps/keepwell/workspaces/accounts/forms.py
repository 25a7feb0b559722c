"""Our changes to allauth's forms for signing up and for resetting a password."""

from typing import Any

from allauth.account import forms
from allauth.core import context
from django.db import transaction
from django.http import HttpRequest

from keepwell.workspaces.accounts import ownership
from keepwell.workspaces.accounts.adapters import invitation_of
from keepwell.workspaces.accounts.models import Person


class Signup(forms.SignupForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.invitation = invitation_of(context.request)
        if self.invitation:
            self.initial["email"] = self.invitation.email
            self.fields["email"].disabled = True

    @transaction.atomic
    def try_save(self, request: HttpRequest) -> Any:
        address = self.cleaned_data["email"]
        ownership.lock_address(address)
        if self.invitation:
            ownership.release(address)
        # The row stays, so that the link in an earlier e-mail still works.
        if earlier := ownership.unverified().filter(email=address).first():
            ownership.sign_up_again(earlier, self.cleaned_data["password1"])
            return earlier, None
        ownership.drop_changes_to(address)
        self.account_already_exists = Person.objects.filter(email=address).exists()
        return super().try_save(request)


class ResetPassword(forms.ResetPasswordForm):  # type: ignore[misc]
    users: list[Person]

    def clean_email(self) -> str:
        """Leaves out an account that has only asked to change to this address."""
        address: str = super().clean_email()
        self.users = [person for person in self.users if person.email == address.lower()]
        return address


class ChoosePassword(forms.ResetPasswordKeyForm):  # type: ignore[misc]
    @transaction.atomic
    def save(self) -> None:
        ownership.lock_address(self.user.email)
        if self.user.vouched_for or ownership.unverified().filter(id=self.user.id).exists():
            ownership.replace_credentials(self.user, password=None)
            ownership.mark_proved(self.user)
        super().save()
