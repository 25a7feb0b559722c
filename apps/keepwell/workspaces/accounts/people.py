"""Adds and deletes people."""

from datetime import timedelta

from allauth.account.models import EmailAddress
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from keepwell.core.database import lock
from keepwell.core.errors import Invalid, NotFound
from keepwell.workspaces.accounts import members, ownership
from keepwell.workspaces.accounts.mail import LOCAL_OWNER
from keepwell.workspaces.accounts.models import Invitation, MemberRole, Membership, Person
from keepwell.workspaces.tenants.models import Workspace

ADDRESS_CHARACTERS = 254
_TIME_TO_VERIFY = timedelta(days=7)


def clean_address(address: str) -> str:
    address = address.strip().lower()
    try:
        validate_email(address)
    except ValidationError:
        raise Invalid.field("email", "must be one e-mail address, such as ada@example.com") from None
    if len(address) > ADDRESS_CHARACTERS or not address.isprintable():
        raise Invalid.field("email", f"may have at most {ADDRESS_CHARACTERS} characters, all of them printable")
    return address


def find(address: str) -> Person:
    person = Person.objects.filter(email=clean_address(address)).first()
    if person is None:
        raise NotFound("Nobody has that address.")
    return person


@transaction.atomic
def ensure(address: str) -> Person:
    """On the operator's word, the address counts as verified. A new person has no password."""
    address = clean_address(address)
    ownership.prove(address)
    person, new = Person.objects.get_or_create(email=address, defaults={"password": make_password(None)})
    if new:
        EmailAddress.objects.create(user=person, email=address, verified=True, primary=True)
    return person


def forget_unverified() -> None:
    ownership.unverified().filter(created_at__lt=timezone.now() - _TIME_TO_VERIFY).delete()


def local_owner() -> Person | None:
    """The owner of the workspace `default` on a new installation, until they change their address or are removed."""
    workspace = Workspace.objects.filter(name="default").first()
    if workspace and not workspace.memberships.filter(role=MemberRole.OWNER).exists():
        members.add(members.operator_in(workspace.id), ensure(LOCAL_OWNER), MemberRole.OWNER)
    return Person.objects.filter(email=LOCAL_OWNER, memberships__workspace__name="default").first()


@transaction.atomic
def delete(person: Person, *, keep_keys: bool = False, by_operator: bool = False) -> None:
    """Refused while they are the last owner of a workspace. What they did stays, signed by keys that name nobody."""
    lock(f"person {person.id}")
    # In one order, since each removal locks its workspace.
    for membership in Membership.objects.filter(person=person).order_by("workspace_id"):
        actor = members.operator_in(membership.workspace_id) if by_operator else members.actor_in(membership)
        members.remove(actor, person.id, keep_keys=keep_keys, leaving=True)
    Invitation.objects.filter(email=person.email).delete()
    Person.objects.filter(id=person.id).delete()
