"""Commands that erase, and that list, check and reapply erasures."""

import json
from typing import IO

import click

from keepwell_platform.cli.django_setup import load_django, setup_django
from keepwell_platform.cli.failures import fail_if_any
from keepwell_platform.cli.project_access import await_result, enter_project, project_options

_LARGEST_RECEIPT = 16 * 2**20


@click.command()
@click.option("--user-id")
@click.option("--agent-id")
@click.option("--run-id")
@click.option("--whole", type=click.Choice(["project", "workspace"]), help="Delete this, instead of some ids.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@project_options
def erase(whole: str | None, yes: bool, workspace: str, project: str, **options: str | None) -> None:
    """Remove a user, an agent, a run, a project or a workspace for good, and print the signed receipt."""
    ids = {name: value for name, value in options.items() if value is not None}
    if bool(ids) == bool(whole):
        raise click.UsageError("Give either --whole, or at least one of --user-id, --agent-id and --run-id.")

    def ask(what: str) -> None:
        if not yes:
            click.confirm(f"Remove {what} for good?", abort=True, err=True)

    if whole == "workspace":
        setup_django()
        from keepwell.lifecycle.erasure import project_deletion
        from keepwell.workspaces.accounts.members import operator_in
        from keepwell.workspaces.projects.lookup import find_workspace

        found = find_workspace(workspace)
        ask(f"the workspace {found.name!r}, with all its projects,")
        receipt = project_deletion.delete_workspace(operator_in(found.id), confirm=found.name)
        click.echo(receipt.model_dump_json(indent=2))
        return

    actor = enter_project(workspace, project)
    from keepwell.core.shapes import Scoped, parse
    from keepwell.core.storable import require_storable
    from keepwell.lifecycle.erasure import project_deletion, user_erasure

    if whole:
        ask(f"the project {project!r} of the workspace {workspace!r}")
        click.echo(project_deletion.delete_project(actor, actor.project_id).model_dump_json(indent=2))
        return
    require_storable(ids)
    scope = parse(Scoped, ids).scope
    ask(f"all that has {' and '.join(f'{name} {value!r}' for name, value in ids.items())} in {workspace}/{project}")
    click.echo(json.dumps(await_result(actor, user_erasure.erase(actor, scope)), indent=2))


@click.group()
def erasures() -> None:
    """List erasures, check a receipt, or apply them again."""


@erasures.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the signed records.")
def list_erasures(as_json: bool) -> None:
    """List every erasure of this installation, from the list outside the database."""
    load_django()
    from keepwell.lifecycle.erasure import erasure_list
    from keepwell.lifecycle.erasure.receipts import Receipt

    listing = erasure_list.read("ids", "project", "workspace")
    if as_json:
        click.echo(json.dumps([order.model_dump(mode="json") for order in listing.orders], indent=2))
    else:
        for order in listing.orders:
            state = f"{order.counts['memories']:,} memories" if isinstance(order, Receipt) else "unfinished"
            click.echo(
                f"{order.id}  {order.requested_at:%Y-%m-%d %H:%M}  {'+'.join(order.named) or order.subject}  {state}"
            )
    fail_if_any(listing.unreadable)


@erasures.command()
@click.argument("file", type=click.File("rb"))
@click.option("--public-key", help="From GET /v1/erasures/public-key. Without it, this installation's.")
def verify(file: IO[bytes], public_key: str | None) -> None:
    """Check a receipt's signature. It needs no server and no database."""
    from keepwell.core import limits
    from keepwell.core.errors import Invalid
    from keepwell.lifecycle.erasure import receipts

    if public_key is None:
        load_django()
        public_key = receipts.public_key()
    saved = file.read(_LARGEST_RECEIPT + 1)
    limits.require_within(len(saved), _LARGEST_RECEIPT, field="FILE", unit="bytes or more")
    receipt = receipts.verified(saved, public_key)
    if not isinstance(receipt, receipts.Receipt):
        raise Invalid("This shows that an erasure was accepted, but not that it ended.")
    click.echo(f"The receipt is genuine: erasure {receipt.id} ended at {receipt.erased_at:%Y-%m-%d %H:%M:%S} UTC.")


@erasures.command()
def reapply() -> None:
    """Apply every listed erasure and revocation again, to what came before it. For after a restore."""
    setup_django()
    from keepwell.lifecycle.erasure import reapplying_erasures

    problems = reapply_revocations()
    done = reapplying_erasures.reapply(thorough=True)
    for erasure_id, removed in done.removed.items():
        click.echo(
            f"{erasure_id}: removed {', '.join(f'{count:,} {store}' for store, count in sorted(removed.items()))}"
        )
    click.echo(f"Checked {done.checked:,} erasures; {len(done.removed):,} had to be applied again.")
    fail_if_any([*problems, *done.unreadable])


def reapply_revocations() -> list[str]:
    """Prints each revocation that changed something, and returns a sentence for each that could not be applied."""
    from keepwell.lifecycle.erasure import reapplying_revocations

    done = reapplying_revocations.reapply()
    for one in done.applied:
        click.echo(f"Applied again: {one.event} {one.subject_id}, of {one.created_at:%Y-%m-%d %H:%M:%S %Z}.")
    return [f"A revocation could not be applied again. {problem}" for problem in done.unreadable]
