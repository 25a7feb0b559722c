"""`keepwell undo` and `keepwell undelete`."""

from typing import TYPE_CHECKING, Any
from uuid import UUID

import click

from keepwell_platform.cli.project_access import await_result, enter_project, project_options

if TYPE_CHECKING:
    from keepwell.store.memories.state import State


@click.command()
@project_options
@click.option("--operation-id", metavar="ID")
@click.option("--conversation-id", metavar="ID", help="With its scope.")
@click.option("--document-id", metavar="ID", help="With its scope.")
@click.option("--key-id", metavar="ID", help="The key's id, not its secret.")
@click.option("--run-id", metavar="ID", help="A run, or part of a scope.")
@click.option("--user-id")
@click.option("--agent-id")
@click.option("--shared", type=click.Choice(["project", "workspace"]))
@click.option("--since", metavar="TIME")
@click.option("--until", metavar="TIME")
@click.option("--evidence", type=click.Choice(["remove", "keep"]), default="remove", show_default=True)
@click.option("--reason", help="Kept on the ledger.")
@click.option("--yes", is_flag=True, help="Revert. Without it, this only shows what would change.")
def undo(workspace: str, project: str, yes: bool, **options: Any) -> None:
    """Preview, or with --yes revert, all that one operation, conversation, document, run or key wrote."""
    actor = enter_project(workspace, project)
    from keepwell.core.shapes import parse
    from keepwell.lifecycle.undo import undoing
    from keepwell.lifecycle.undo.requests import NewUndo

    new = parse(NewUndo, {name: value for name, value in options.items() if value is not None})
    if yes:
        operation = undoing.start(actor, new)
        result = await_result(actor, operation)
        click.echo(f"Undone by operation {operation.id}. {_summary(result['counts'], result['not_undone'])}")
        return
    found = undoing.preview(actor, new, limit=50)
    for one in found.listed:
        earlier = f"{_quoted(one.before)} -> " if one.before and one.before.text != one.after.text else ""
        click.echo(f"{one.effect:<9} {one.after.id} {earlier}{_quoted(one.after)}")
    click.echo(_summary(found.counts, [one.model_dump() for one in found.not_undone]))
    if not found.complete:
        click.echo("Only the first memories are counted.")
    click.echo("Nothing was changed. Add --yes to revert.")


@click.command()
@click.argument("memory_ids", type=click.UUID, nargs=-1, required=True)
@project_options
@click.option("--reason", help="Kept on the ledger.")
def undelete(memory_ids: tuple[UUID, ...], workspace: str, project: str, reason: str | None) -> None:
    """Restore deleted memories, all or none."""
    actor = enter_project(workspace, project)
    from keepwell.core.shapes import parse
    from keepwell.store.actions import restoring
    from keepwell.store.actions.proposals import Correction

    reason = parse(Correction, {"reason": reason}).reason
    for outcome in restoring.restore(actor, memory_ids, reason=reason, field="ids"):
        click.echo(f"{outcome.result:<9} {outcome.memory.id} {_quoted(outcome.memory)}")


def _quoted(state: "State") -> str:
    """Quotes the start of a memory's text, escaping control characters that a terminal would obey."""
    return repr(state.text[:80])


def _summary(counts: dict[str, int], not_undone: list[dict[str, Any]]) -> str:
    changes = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items() if count)
    lines = [f"{changes.capitalize()}."] if changes else []
    lines += [f"Not undone ({one['count']:,}): {one['detail']}" for one in not_undone]
    return "\n".join(lines) or "There is nothing to undo."
