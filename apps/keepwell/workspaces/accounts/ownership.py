"""Keeps an account for whoever holds its address, and not for whoever typed that address first.

Until its address is proved, an account has one way to sign in, and the holder of the address replaces it.
"""

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from keepwell.core.database import lock
from keepwell.workspaces.accounts.models import Person, SignInLink


def unverified() -> QuerySet[Person]:
    verified = EmailAddress.objects.filter(verified=True).values("user")
    return Person.objects.filter(memberships=None).exclude(id__in=verified)


def lock_address(address: str) -> None:
    lock(f"address {address}")


def release(address: str, *, changing_to_it: Person | None = None) -> None:
    """Deletes the sign-up, and others' changes of address, that named this address and never verified it."""
    unverified().filter(email=address).delete()
    drop_changes_to(address, except_by=changing_to_it)


def drop_changes_to(address: str, *, except_by: Person | None = None) -> None:
    changes = EmailAddress.objects.filter(email=address, verified=False).exclude(user__email=address)
    changes.exclude(user=except_by).delete()


@transaction.atomic
def prove(address: str) -> bool:
    """Call when the address is known to be the caller's. True if that took an account from whoever had made it."""
    lock_address(address)
    release(address)
    person = Person.objects.filter(email=address, vouched_for=True).first()
    if person:
        replace_credentials(person, password=None)
        mark_proved(person)
    return person is not None


def mark_proved(person: Person) -> None:
    person.vouched_for = False
    person.save(update_fields=["vouched_for"])


def sign_up_again(person: Person, password: str) -> None:
    replace_credentials(person, password=password)
    Person.objects.filter(id=person.id).update(created_at=timezone.now())


def replace_credentials(person: Person, *, password: str | None) -> None:
    """This also ends their sessions, and sign-ins that are under way."""
    person.set_password(password)
    person.save(update_fields=["password"])
    SocialAccount.objects.filter(user=person).delete()
    SignInLink.objects.filter(person=person).delete()
