"""The part of `keepwell import` that takes CSV, XLSX, JSON, JSON Lines and Mem0's list."""

from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any

import click

from keepwell_platform.cli.project_access import await_result
from keepwell_platform.cli.shell import output

if TYPE_CHECKING:
    from keepwell.core.actor import Actor

_OPTIONS = (
    click.option(
        "--format",
        type=click.Choice(["csv", "xlsx", "json", "jsonl", "mem0"]),
        help="Told from the content, unless given.",
    ),
    click.option("--dry-run", is_flag=True, help="Count and report, but store no memory."),
    click.option("--user-id", help="For rows that name no user."),
    click.option("--agent-id", help="For rows that name no agent."),
    click.option("--run-id", help="For rows that name no run."),
    click.option("--shared", type=click.Choice(["project", "workspace"]), help="For rows that name no scope."),
    click.option("--namespace", help="For rows that have none."),
    click.option(
        "--origin", type=click.Choice(["admin", "user", "model", "external"]), help="For rows that have none."
    ),
    click.option("--columns", metavar="JSON", help='What the file\'s names mean, as {"Note": "text"}.'),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read 01/02/2024."),
    click.option("--time-zone", help="Of times that state no offset.  [default: UTC]"),
    click.option("--encoding", help="Told from the content, unless given."),
)
_ALWAYS_SHOWN = ("created", "repeated", "held", "refused", "bad")
_COUNTS = (*_ALWAYS_SHOWN, "skipped", "erased")


def row_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def import_rows(actor: "Actor", file: IO[bytes], **options: Any) -> None:
    """Imports a seekable file, and exits with 1 if any row was bad or refused."""
    from keepwell.core.files import Incoming
    from keepwell.core.shapes import parse
    from keepwell.lifecycle.importing import jobs, report
    from keepwell.lifecycle.importing.options import ImportOptions

    parsed = parse(ImportOptions, {name: value for name, value in options.items() if value is not None})
    operation = jobs.start(actor, Incoming(file), parsed)
    result = await_result(actor, operation)
    for row in report.problems(actor, operation.id).iterator():
        click.echo(f"line {row.line} (row {row.number}): {row.result}: {row.cause}", err=True)
    if result["encoding"]:
        sample = result["sample"] or {}
        shown = f" Line {sample['line']} reads: {sample['text']}" if "text" in sample else ""
        output.note(f"Read as {result['encoding']}.{shown}")
    counts = ", ".join(f"{result[name]:,} {name}" for name in _COUNTS if result[name] or name in _ALWAYS_SHOWN)
    click.echo(f"{'Dry run of ' if parsed.dry_run else ''}{result['rows']:,} rows: {counts}.")
    if result["bad"] or result["refused"]:
        raise click.exceptions.Exit(1)
