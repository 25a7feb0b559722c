"""`keepwell usage`."""

import click

from keepwell_platform.cli.django_setup import setup_django
from keepwell_platform.cli.shell import output


@click.command()
@click.option("--workspace", default="default", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print what GET /v1/usage gives an owner.")
def usage(workspace: str, as_json: bool) -> None:
    """Show what a workspace has used in this period."""
    setup_django()
    from keepwell.billing.metering.shown import this_period
    from keepwell.workspaces.accounts.members import operator_in
    from keepwell.workspaces.projects.lookup import find_workspace

    found = find_workspace(workspace)
    shown = this_period(operator_in(found.id))
    if as_json:
        output.print_json(shown.model_dump(mode="json"))
        return
    output.note(f"Workspace {found.name}, {shown.period.start:%Y-%m-%d %H:%M} to {shown.period.end:%Y-%m-%d %H:%M} UTC")
    if not (shown.plan and shown.limits):
        output.table(["meter", "used"], [(meter.value, used) for meter, used in shown.meters.items()])
        return
    output.table(
        ["meter", "used", "included", "limit", "overage"],
        [
            (meter.value, one.used, one.included, one.limit, f"{one.overage:,.2f}")
            for meter, one in shown.limits.items()
        ],
    )
    cap = "" if shown.spending_cap is None else f", capped at {shown.spending_cap:,.2f}"
    click.echo(f"Plan {shown.plan.title}; overage {shown.estimated_overage:,.2f} {shown.plan.currency.upper()}{cap}")
