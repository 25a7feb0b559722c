"""`keepwell accounts`: add, list and remove accounts, and print sign-in links, directly in the database."""

import json

import click

from keepwell_platform.cli.django_setup import setup_django, setup_for_links


@click.group()
def accounts() -> None:
    """Add, list and remove accounts, and print sign-in links."""


@accounts.command()
@click.argument("email")
@click.option("--workspace", default="default", show_default=True)
@click.option("--role", type=click.Choice(["viewer", "member", "admin", "owner"], False), help="[default: member]")
def add(email: str, workspace: str, role: str | None) -> None:
    """Add someone to a workspace, or change their role. Prints a sign-in link, alone, on stdout."""
    setup_for_links()
    from django.db import transaction

    from keepwell.workspaces.accounts import links, members
    from keepwell.workspaces.accounts.people import ensure
    from keepwell.workspaces.projects.lookup import find_workspace

    found = find_workspace(workspace)
    with transaction.atomic():
        _confirm_address(email)
        person = ensure(email)
        current_role = person.memberships.filter(workspace=found).values_list("role", flat=True).first()
        membership = members.add(members.operator_in(found.id), person, role or current_role or "member")
    click.echo(f"{person.email} has the role {membership.role} in {found.name}.", err=True)
    click.echo(links.sign_in_link(person))


@accounts.command("list")
@click.option("--workspace", help="Only its members.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def list_accounts(workspace: str | None, as_json: bool) -> None:
    """List accounts, with their workspaces and roles."""
    setup_django()
    from keepwell.workspaces.accounts.models import Person
    from keepwell.workspaces.projects.lookup import find_workspace

    found = Person.objects.order_by("email").prefetch_related("memberships__workspace")
    if workspace:
        found = found.filter(memberships__workspace=find_workspace(workspace))
    roles = {person: {one.workspace.name: one.role for one in person.memberships.all()} for person in found}
    if as_json:
        described = [
            {"id": str(one.id), "email": one.email, "workspaces": by_workspace} for one, by_workspace in roles.items()
        ]
        click.echo(json.dumps(described, indent=2))
        return
    for person, by_workspace in roles.items():
        click.echo(f"{person.email}  {', '.join(f'{name} ({role})' for name, role in by_workspace.items()) or '-'}")


@accounts.command()
@click.argument("email")
@click.option("--workspace", help="Remove them from this workspace only, and keep their account.")
@click.option("--keep-keys", is_flag=True, help="Leave the keys that they made working, except owner keys.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def remove(email: str, workspace: str | None, keep_keys: bool, yes: bool) -> None:
    """Delete someone's account, or remove them from one workspace."""
    setup_django()
    from keepwell.workspaces.accounts import members
    from keepwell.workspaces.accounts.people import delete, find
    from keepwell.workspaces.projects.lookup import find_workspace

    person = find(email)
    if workspace is not None:
        revoked = members.remove(members.operator_in(find_workspace(workspace).id), person.id, keep_keys=keep_keys)
        click.echo(f"Removed {person.email}. Keys revoked: {revoked}.")
    elif yes or click.confirm(f"Delete the account of {person.email}?", abort=True):
        delete(person, keep_keys=keep_keys, by_operator=True)
        click.echo(f"Deleted {person.email}.")


@accounts.command()
@click.argument("email")
@click.option("--reset-password", is_flag=True, help="Clear a forgotten password, and sign them out everywhere.")
@click.option("--reset-two-factor", is_flag=True, help="Turn off two-factor, for someone who has lost their codes.")
def link(email: str, reset_password: bool, reset_two_factor: bool) -> None:
    """Print a link that signs someone in, once, within 15 minutes."""
    setup_for_links()
    from allauth.mfa.models import Authenticator

    from keepwell.workspaces.accounts.links import sign_in_link
    from keepwell.workspaces.accounts.people import ensure, find

    address = find(email).email
    _confirm_address(address)
    person = ensure(address)
    if reset_password:
        person.set_unusable_password()
        person.save(update_fields=["password"])
    if reset_two_factor:
        Authenticator.objects.filter(user=person).delete()
    click.echo(sign_in_link(person))


def _confirm_address(email: str) -> None:
    """Records that the operator vouches for the address."""
    from keepwell.workspaces.accounts import ownership, people

    if ownership.prove(people.clean_address(email)):
        click.echo("Only an inviter had vouched for this address, so its password is cleared.", err=True)
