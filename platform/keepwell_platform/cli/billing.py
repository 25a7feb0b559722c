"""`keepwell billing`: the operator's side of Stripe."""

from datetime import timedelta

import click

from keepwell_platform.cli.django_setup import load_django, setup_django
from keepwell_platform.cli.shell import output


@click.group()
def billing() -> None:
    """Set up Stripe, and reconcile usage with it."""


@billing.command()
def setup() -> None:
    """Create the plans' products, prices and meters, and the portal's configuration.

    Run it again after changing the plans. Subscribers keep the prices that they have.
    """
    load_django()
    from keepwell.billing.payments.catalogue import set_up

    for change in set_up():
        output.say(change)
    output.say("Stripe matches the plans.")


@billing.command()
@click.option("--workspace", help="Only this one.")
@click.option(
    "--settle",
    type=click.IntRange(0, 30 * 24 * 60),
    default=15,
    show_default=True,
    help="Leave out the last so many minutes, which Stripe may still be counting.",
)
@click.option("--send-missing", is_flag=True, help="Send what Stripe lacks. It is billed in the current period.")
def reconcile(workspace: str | None, settle: int, send_missing: bool) -> None:
    """Compare our counts with Stripe's meters. The exit status is 1 if any differ."""
    setup_django()
    from keepwell.billing.payments import reconciling
    from keepwell.core.errors import Unavailable
    from keepwell.workspaces.projects.lookup import find_workspace
    from keepwell.workspaces.tenants.models import Workspace

    customers = reconciling.customers()
    if workspace is not None:
        chosen = find_workspace(workspace).id
        customers = [one for one in customers if one == chosen]
    names = dict(Workspace.objects.values_list("id", "name"))
    rows = []
    problems = 0
    for workspace_id in customers:
        name = names.get(workspace_id, workspace_id)
        try:
            compared = reconciling.reconcile(workspace_id, settle=timedelta(minutes=settle), send_missing=send_missing)
        except Unavailable as error:
            output.note(f"{name} was not compared. {error.detail}")
            problems += 1
            continue
        rows += [(name, one.meter, one.ours, one.stripes, one.under_way, one.difference) for one in compared]
        if any(one.difference for one in compared):
            problems += 1
    output.table(["workspace", "meter", "ours", "stripe", "under way", "difference"], rows)
    output.note(f"Customers that agree with Stripe: {len(customers) - problems:,} of {len(customers):,}.")
    if problems:
        raise SystemExit(1)
