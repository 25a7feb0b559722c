"""What allauth asks of us: who may sign up, whose address a request has, and how to mail and keep secrets."""

import base64
import ipaddress
import time
from contextlib import suppress
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import default_token_generator
from allauth.account.stages import EmailVerificationStage, LoginStageController
from allauth.account.utils import user_pk_to_url_str
from allauth.core import context
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from keepwell.core.crypto import seal, unseal
from keepwell.core.errors import Unavailable
from keepwell.workspaces.accounts import invitations, mail, ownership
from keepwell.workspaces.accounts.models import Invitation, Person

INVITATION = "invitation"
_SIGNED_IN_AT = "signed_in_at"
_FRESH_SECONDS = 300
_SECOND_FACTOR = "second factor"


def invitation_of(request: HttpRequest) -> Invitation | None:
    """Returns the invitation that this visitor has opened, if it is still valid."""
    return invitations.pending().filter(id__in=[request.session.get(INVITATION)]).first()


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.SIGNUP == "open" or (settings.SIGNUP == "invitation" and invitation_of(request) is not None)

    def clean_email(self, email: str) -> str:
        if email.lower() == mail.LOCAL_OWNER:
            raise self.validation_error("email_taken")
        return email

    def new_user(self, request: HttpRequest) -> Person:
        return Person(vouched_for=not settings.SENDS_MAIL)

    def confirm_email(self, request: HttpRequest, email_address: Any) -> bool:
        """The link shows who holds the address. It does not show that they made the account, or asked for a change."""
        person = email_address.user
        is_change = email_address.email != person.email
        if is_change and request.user != person:
            messages.info(request, "Sign in with the account's present address to confirm its new one.")
            raise ImmediateHttpResponse(redirect_to_login(request.path))
        with transaction.atomic():
            ownership.lock_address(email_address.email)
            is_theirs = is_change or _began_sign_in(request, person)
            if is_change:
                ownership.release(email_address.email, changing_to_it=person)
            if not is_theirs:
                ownership.replace_credentials(person, password=None)
            # allauth saves the whole person, and must not put back a password that was replaced meanwhile.
            person.refresh_from_db()
            confirmed = bool(super().confirm_email(request, email_address))
            if confirmed:
                ownership.mark_proved(person)
        if confirmed and not is_theirs:
            raise ImmediateHttpResponse(_to_choose_password(request, person))
        return confirmed

    def get_client_ip(self, request: HttpRequest) -> str:
        """Each of our proxies appends its caller to X-Forwarded-For. What comes before is the caller's invention."""
        forwarded = request.headers.get("X-Forwarded-For", "").split(",")
        if 0 < settings.TRUSTED_PROXIES <= len(forwarded):
            with suppress(ValueError):
                return str(ipaddress.ip_address(forwarded[-settings.TRUSTED_PROXIES].strip()))
        return str(request.META.get("REMOTE_ADDR"))

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        # allauth adds the Host header, so each spelling of it would get guesses of its own.
        return str(credentials.get("email", "")).lower()

    def login(self, request: HttpRequest, user: Person) -> None:
        super().login(request, user)
        request.session[_SIGNED_IN_AT] = time.time()

    def is_reauthentication_required(self, **kwargs: Any) -> bool:
        """A fresh sign-in counts, since someone with no password and no mail has no other way to prove who they are."""
        return bool(time.time() - context.request.session.get(_SIGNED_IN_AT, 0) > _FRESH_SECONDS)

    def get_reauthentication_methods(self, user: Person) -> list[dict[str, str]]:
        gets_mail = settings.SENDS_MAIL and user.get_username() != mail.LOCAL_OWNER
        offered = super().get_reauthentication_methods(user)
        again = {"id": "sign_in", "description": "Sign in again", "url": reverse("accounts:sign_in_again")}
        return [method for method in offered if gets_mail or method["id"] != "reauthenticate_by_code"] or [again]

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        if not settings.SENDS_MAIL:
            raise Unavailable(
                "This server sends no e-mail. Ask its operator for a sign-in link from `keepwell accounts link`."
            )
        site = {"name": "Keepwell", "domain": settings.PUBLIC_URL}
        message = self.render_mail(template_prefix, email, {"email": email, **context, "current_site": site})
        mail.send(email, message.subject, message.body)

    def send_notification_mail(self, *args: Any, **kwargs: Any) -> None:
        # The change that the mail reports has been made already, so a failure to send must not fail the request.
        with suppress(Unavailable):
            super().send_notification_mail(*args, **kwargs)


def _began_sign_in(request: HttpRequest, person: Person) -> bool:
    """Whether this browser has just given the person's present password, or come from their single sign-on."""
    stage = LoginStageController.enter(request, EmailVerificationStage.key)
    return bool(stage and stage.login.user == person)


def _to_choose_password(request: HttpRequest, person: Person) -> HttpResponse:
    messages.info(request, "Choose a password to finish, since this account was not started in this browser just now.")
    token = default_token_generator.make_token(person)
    return redirect("account_reset_password_from_key", uidb36=user_pk_to_url_str(person), key=token)


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def authenticate_by_email(self, sociallogin: Any) -> Any:
        visitor = context.request.user
        for address in [one.email.lower() for one in sociallogin.email_addresses if one.verified]:
            if visitor.is_authenticated and visitor.email == address:
                ownership.mark_proved(visitor)
            else:
                ownership.prove(address)
            if sociallogin.user.email.lower() == address:
                sociallogin.user.vouched_for = False
        return super().authenticate_by_email(sociallogin)


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return base64.b64encode(seal(text, purpose=_SECOND_FACTOR)).decode()

    def decrypt(self, encrypted_text: str) -> str:
        text = unseal(base64.b64decode(encrypted_text), purpose=_SECOND_FACTOR)
        if text is None:
            raise Unavailable(
                "Your second factor was set up under another KEEPWELL_SECRET_KEY. "
                "Ask the operator to run `keepwell accounts link --reset-two-factor`."
            )
        return text
