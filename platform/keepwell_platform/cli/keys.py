"""`keepwell keys`: create, list, mark and revoke API keys, directly in the database."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from keepwell_platform.cli.django_setup import setup_django

if TYPE_CHECKING:
    from keepwell.workspaces.projects.models import Key

_TEAMMATE_HELP = "Open the project record to the key, even where it or an MCP call is bound to a user."


@click.group()
def keys() -> None:
    """Create, list, mark and revoke API keys."""


@keys.command()
@click.option("--workspace", required=True)
@click.option("--project", required=True)
@click.option(
    "--role", type=click.Choice(["reader", "agent", "admin", "owner"], False), default="agent", show_default=True
)
@click.option("--name", help="A note on what the key is for.")
@click.option("--user-id", help="Bind the key to this user.")
@click.option("--agent-id", help="Bind the key to this agent.")
@click.option("--run-id", help="Bind the key to this run.")
@click.option("--namespace", "namespaces", multiple=True, help="Limit the key to this namespace. Repeat for more.")
@click.option("--expires-at", metavar="TIME", help="An ISO 8601 date or time.")
@click.option("--teammate", is_flag=True, help=_TEAMMATE_HELP)
@click.option("--create", "make", is_flag=True, help="Make the workspace and the project if they are missing.")
def create(workspace: str, project: str, make: bool, **options: Any) -> None:
    """Print a new key. It is shown only this once."""
    setup_django()
    from keepwell.core.errors import NotFound
    from keepwell.core.shapes import parse
    from keepwell.core.storable import require_storable
    from keepwell.workspaces.projects.keys import NewKey, create_key
    from keepwell.workspaces.projects.lookup import ensure_project, find_project

    options["namespaces"] = list(options["namespaces"])
    require_storable(options)
    new = parse(NewKey, options)
    try:
        found = ensure_project(workspace, project) if make else find_project(workspace, project)
    except NotFound as error:
        raise NotFound(f"{error.detail} Add --create to make it.") from None
    click.echo(create_key(found, new)[1])


@keys.command("list")
@click.option("--workspace")
@click.option("--project", help="Needs --workspace.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def list_keys(workspace: str | None, project: str | None, as_json: bool) -> None:
    """List keys, without their secrets. Short-lived ones are left out."""
    if project and not workspace:
        raise click.UsageError("--project needs --workspace.")
    setup_django()
    from keepwell.workspaces.projects.lookup import find_project, find_workspace
    from keepwell.workspaces.projects.models import Key

    found = (
        Key.objects.filter(short_lived=False)
        .exclude(prefix="")
        .select_related("project__workspace")
        .order_by("created_at")
    )
    if workspace:
        found = found.filter(project__workspace=find_workspace(workspace))
    if workspace and project:
        found = found.filter(project=find_project(workspace, project))
    if as_json:
        click.echo(json.dumps([_described(key) for key in found], default=str, indent=2))
    else:
        _print_table([_described(key) for key in found])


@keys.command()
@click.argument("key")
@click.option("--teammate/--no-teammate", default=None, help=_TEAMMATE_HELP)
def update(key: str, teammate: bool | None) -> None:
    """Mark a key as a teammate's, or take the mark away. Name it by its prefix, its id or itself."""
    if teammate is None:
        raise click.UsageError("Give --teammate or --no-teammate.")
    setup_django()
    from keepwell.workspaces.projects.keys import find_key, mark
    from keepwell.workspaces.projects.lookup import operator_of

    found = find_key(key)
    mark(operator_of(found.project), found, teammate=teammate)
    click.echo(f"{found.prefix} is {'a' if teammate else 'not a'} teammate's key.")


@keys.command()
@click.argument("key")
def revoke(key: str) -> None:
    """Revoke a key, named by its prefix, its id or itself."""
    setup_django()
    from keepwell.workspaces.projects.keys import revoke_key

    click.echo(f"Revoked {revoke_key(key).prefix}.")


def _described(key: "Key") -> dict[str, Any]:
    names = ("id", "prefix", "name", "role", "status", "namespaces", "created_at", "expires_at", "last_used_at")
    related = {"workspace": key.project.workspace.name, "project": key.project.name, "bound": key.bound.ids}
    return {name: getattr(key, name) for name in (*names, "teammate")} | related


def _print_table(described: list[dict[str, Any]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, datetime):
            return f"{value:%Y-%m-%d %H:%M}"
        text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
        return "".join(letter if letter.isprintable() else "?" for letter in text) if value else "-"

    columns = (
        "prefix",
        "workspace",
        "project",
        "role",
        "status",
        "bound",
        "expires_at",
        "last_used_at",
        "teammate",
        "name",
    )
    rows = [[name.upper() for name in columns], *([cell(key[name]) for name in columns] for key in described)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
