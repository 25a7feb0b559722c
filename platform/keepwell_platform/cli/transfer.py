"""`keepwell export` and `keepwell import`."""

import shutil
import tempfile
from typing import IO, Any

import click

from keepwell_platform.cli.project_access import await_result, enter_project, project_options
from keepwell_platform.cli.rows import import_rows, row_options

_LEFT_OUT = {
    "erased": "Left out, since they were erased after the archive was made",
    "refused": "Left out, since this project's rules refuse them",
    "conflicting": "Left out, since they conflict with what the project has",
}


@click.command()
@click.argument("file", type=click.File("wb", lazy=True))
@project_options
@click.option("--user-id", help="Only this user's records.")
@click.option("--agent-id", help="Only this agent's records.")
@click.option("--run-id", help="Only this run's records.")
@click.option("--format", type=click.Choice(["archive", "csv"]), help="CSV if FILE ends in .csv, or else an archive.")
@click.option("--include-workspace", is_flag=True, help="Also what the whole workspace shares.")
def export(file: IO[bytes], workspace: str, project: str, **options: Any) -> None:
    """Write a project or a user to FILE, or with - to standard output."""
    actor = enter_project(workspace, project)
    from keepwell.core import storage
    from keepwell.core.shapes import parse
    from keepwell.lifecycle.transfer import exports

    options["format"] = options["format"] or ("csv" if file.name.lower().endswith(".csv") else "archive")
    operation = exports.start(actor, parse(exports.NewExport, options))
    result = await_result(actor, operation)
    try:
        with storage.opened(exports.get(actor, operation.id).path) as stored:
            shutil.copyfileobj(stored, file)
    finally:
        exports.delete(actor, operation.id)
    click.echo(f"Exported {format_counts(result['counts'])}.", err=True)


@click.command()
@click.argument("file", type=click.File("rb"))
@project_options
@click.option("--create", is_flag=True, help="Make the workspace and the project if they are missing.")
@row_options
def import_file(file: IO[bytes], workspace: str, project: str, create: bool, **options: Any) -> None:
    """Load FILE: an archive, or memories as CSV, XLSX, JSON, JSON Lines or Mem0's list.

    The other options are for memories.
    """
    actor = enter_project(workspace, project, create=create)
    from keepwell.core.files import Incoming
    from keepwell.lifecycle.importing import workbooks
    from keepwell.lifecycle.transfer import archive, imports

    if not file.seekable():
        piped = file
        file = click.get_current_context().with_resource(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(piped, file)
        file.seek(0)
    if not archive.is_archive(file) or workbooks.is_workbook(file):
        import_rows(actor, file, **options)
    elif given := [name for name, value in options.items() if value]:
        raise click.UsageError(f"--{given[0].replace('_', '-')} is for rows, and this file is an archive.")
    else:
        print_loaded(await_result(actor, imports.start(actor, Incoming(file))))


def print_loaded(result: dict[str, Any]) -> None:
    click.echo(f"Added {format_counts(result['added'])}.")
    if result["known"]:
        click.echo(f"Known already: {format_counts(result['known'])}.")
    for why, counts in result["left_out"].items():
        click.echo(f"{_LEFT_OUT[why]}: {format_counts(counts)}.")


def format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()) if count) or "nothing"
