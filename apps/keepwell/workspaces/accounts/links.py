"""One-time links, for signing in and for invitations. Only a digest of a link's token is stored."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from keepwell.core.crypto import digest_of
from keepwell.workspaces.accounts.models import Person, SignInLink

VALID_FOR = timedelta(minutes=15)


def sign_in_link(person: Person) -> str:
    """It replaces the person's earlier links."""
    link, digest = new_link("accounts:link")
    SignInLink.objects.filter(person=person).delete()
    SignInLink.objects.create(digest=digest, person=person, expires_at=timezone.now() + VALID_FOR)
    return link


def find(token: str) -> SignInLink | None:
    return SignInLink.objects.filter(digest=digest_of(token), expires_at__gt=timezone.now()).first()


def use(link: SignInLink) -> bool:
    """Uses the link up. Of several callers, only one gets True."""
    return SignInLink.objects.filter(digest=link.digest).delete()[0] == 1


def new_link(page: str) -> tuple[str, str]:
    """Returns a link to a page that takes a token, and the token's digest."""
    token = secrets.token_hex(24)
    return settings.PUBLIC_URL + reverse(page, args=[token]), digest_of(token)
