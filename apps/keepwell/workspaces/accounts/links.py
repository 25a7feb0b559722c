"""One-time links that stand in for a password."""

from datetime import timedelta

from django.utils import timezone

from keepwell.core.crypto import digest_of
from keepwell.workspaces.accounts import tokens
from keepwell.workspaces.accounts.models import Person, SignInLink

VALID_FOR = timedelta(minutes=15)


def sign_in_link(person: Person) -> str:
    """It replaces the person's earlier links."""
    link, digest = tokens.new_link("accounts:link")
    SignInLink.objects.filter(person=person).delete()
    SignInLink.objects.create(digest=digest, person=person, expires_at=timezone.now() + VALID_FOR)
    return link


def find(token: str) -> SignInLink | None:
    return SignInLink.objects.filter(digest=digest_of(token), expires_at__gt=timezone.now()).first()


def use(link: SignInLink) -> bool:
    """True for only one of several callers."""
    return SignInLink.objects.filter(digest=link.digest).delete()[0] == 1
