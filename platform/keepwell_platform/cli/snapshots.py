"""`keepwell snapshots`: take, list, delete, branch, compare and restore."""

import json

import click

from keepwell_platform.cli.project_access import await_result, enter_project, project_options
from keepwell_platform.cli.transfer import format_counts, print_loaded


@click.group()
def snapshots() -> None:
    """Take, branch, compare and restore snapshots."""


@snapshots.command()
@click.argument("name")
@project_options
def take(name: str, workspace: str, project: str) -> None:
    """Take a snapshot of the project."""
    actor = enter_project(workspace, project)
    from keepwell.lifecycle.transfer.snapshots import start

    result = await_result(actor, start(actor, name))
    click.echo(f"Took {result['snapshot']}: {format_counts(result['counts'])}.")


@snapshots.command("list")
@project_options
def list_snapshots(workspace: str, project: str) -> None:
    """List the project's snapshots, oldest first."""
    actor = enter_project(workspace, project)
    from keepwell.lifecycle.transfer import snapshots as stored

    for row in stored.snapshots(actor).order_by("created_at"):
        taken = row.taken_at.isoformat(timespec="seconds") if row.taken_at else "pending"
        click.echo(f"{row.name}\t{taken}\t{row.counts.get('memories', 0):,} memories\t{row.size:,} bytes")


@snapshots.command()
@click.argument("name")
@project_options
def delete(name: str, workspace: str, project: str) -> None:
    """Delete a snapshot. Its branches stay."""
    actor = enter_project(workspace, project)
    from keepwell.lifecycle.transfer import snapshots as stored

    stored.delete(actor, name)
    click.echo(f"Deleted {name}.")


@snapshots.command()
@click.argument("name")
@click.argument("new_project")
@project_options
def branch(name: str, new_project: str, workspace: str, project: str) -> None:
    """Copy a snapshot into a new project. `keepwell keys create` gives a key for it."""
    actor = enter_project(workspace, project)
    from keepwell.lifecycle.transfer import branches

    print_loaded(await_result(actor, branches.start(actor, name, new_project)))


@snapshots.command()
@click.argument("name")
@project_options
@click.option("--snapshot", help="With this snapshot, instead of the present.")
@click.option("--branch", help="With this branch as it is now.")
def compare(name: str, workspace: str, project: str, **other: str | None) -> None:
    """Print each difference from a snapshot as a line of JSON."""
    actor = enter_project(workspace, project)
    from keepwell.core import limits
    from keepwell.core.shapes import parse
    from keepwell.lifecycle.transfer import comparing

    request = parse(comparing.Comparing, other | {"limit": limits.PAGE})
    page = comparing.compare(actor, name, request)
    for what, change in page.model_dump(mode="json", include={"rules", "settings"}).items():
        if change:
            click.echo(json.dumps({"change": what} | change))
    while True:
        for difference in page.results:
            click.echo(difference.model_dump_json())
        if page.next_cursor is None:
            return
        page = comparing.compare(actor, name, request.model_copy(update={"cursor": page.next_cursor}))


@snapshots.command()
@click.argument("name")
@project_options
def restore(name: str, workspace: str, project: str) -> None:
    """Take the project back to a snapshot."""
    actor = enter_project(workspace, project)
    from keepwell.lifecycle.transfer import restoring

    result = await_result(actor, restoring.start(actor, name))
    click.echo(f"Changed {result['memories_changed']:,} memories, and removed {format_counts(result['removed'])}.")
    print_loaded(result | {"known": {}})
    for outcome, counts in result["meanwhile"].items():
        if counts:
            click.echo(f"Written during the restore, and {outcome}: {format_counts(counts)}.")
    click.echo(f"To undo this, restore {result['undo_with']}.")
