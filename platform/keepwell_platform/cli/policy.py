"""`keepwell policy`: a project's or a workspace's rules as a YAML file."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO
from uuid import uuid4

import click

from keepwell_platform.cli.django_setup import setup_django

if TYPE_CHECKING:
    from keepwell.core.actor import Actor
    from keepwell.store.policy.rulebook import Tier


def _tier_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--project", help="Without it, the rules of the whole workspace.")(command)
    return click.option("--workspace", required=True)(command)


@click.group()
def policy() -> None:
    """Show, try and apply policy rules."""


@policy.command()
@_tier_options
@click.option("--version", type=click.IntRange(0, 2**31 - 1), help="An earlier version.")
def show(workspace: str, project: str | None, version: int | None) -> None:
    """Print the rules as a file that `apply` takes."""
    actor, tier = _enter_tier(workspace, project)
    from keepwell.store.policy import rule_files, rulebook

    found = rulebook.get_rules(actor, tier, version=version)
    click.echo(f"# version {found.version}\n{rule_files.write_rules(found.rules)}", nl=False)


@policy.command()
@click.argument("file", type=click.File("rb"))
@_tier_options
def apply(file: BinaryIO, workspace: str, project: str | None) -> None:
    """Make the rules in a YAML or JSON file the new version."""
    actor, tier = _enter_tier(workspace, project)
    from keepwell.store.policy import rule_files, rulebook

    stored = rulebook.set_rules(actor, tier, rule_files.read_rules(file))
    click.echo(f"The {tier}'s rules are at version {stored.version}: {len(stored.rules)} in all.")


@policy.command("try")
@click.argument("memory")
@_tier_options
@click.option("--file", type=click.File("rb"), help="Try these rules in place of the stored ones.")
@click.option("--role", default="agent", show_default=True, help="Of the key that would write.")
@click.option("--action", default="create", show_default=True, help="create, update, supersede or delete.")
def try_rules(memory: str, workspace: str, project: str | None, file: BinaryIO | None, **trial: Any) -> None:
    """Tell what the rules would do to MEMORY, the JSON body of a write."""
    actor, tier = _enter_tier(workspace, project)
    from keepwell.core.shapes import parse
    from keepwell.core.storable import read_json
    from keepwell.store.actions.dry_run import Trial, dry_run
    from keepwell.store.policy import rule_files

    trial |= {"memory": read_json(memory, field="memory"), tier: file and rule_files.read_rules(file)}
    click.echo(dry_run(actor, parse(Trial, trial)).model_dump_json(indent=2))


def _enter_tier(workspace: str, project: str | None) -> tuple["Actor", "Tier"]:
    setup_django()
    from keepwell.core.actor import Actor, Role
    from keepwell.workspaces.projects.lookup import find_project, find_workspace, operator_of
    from keepwell.workspaces.tenants.context import in_workspace

    workspace_id = find_workspace(workspace).id
    click.get_current_context().with_resource(in_workspace(workspace_id))
    if project is None:
        # A made-up project has no rules of its own, so only the workspace's apply.
        return Actor(workspace_id, uuid4(), Role.OWNER), "workspace"
    return operator_of(find_project(workspace, project)), "project"
