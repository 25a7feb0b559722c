"""`keepwell ingest`."""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

import click

from keepwell.core.errors import Invalid
from keepwell.writing.documents.formats.base import Format
from keepwell_platform.cli.shell import output, sources
from keepwell_platform.cli.shell.api_client import TEXT, connect, scope_of, scope_options
from keepwell_platform.cli.shell.exits import EXPECTED, Exit, Failure, ShellCommand
from keepwell_platform.cli.shell.sending import Sender

_NAMED_SKIPS = 5


@click.command(cls=ShellCommand)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--namespace", type=TEXT)
@click.option(
    "--format", type=click.Choice([*get_args(Format), "transcript"]), help="Told from each file, unless given."
)
@click.option("--encoding", type=TEXT, help="Of text files. Told from each file, unless given.")
@click.option("--infer/--no-infer", default=True, show_default=True, help="Extract memories from transcripts.")
@click.option("--replace", is_flag=True, help="Delete a transcript's messages that are no longer in its file.")
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Know files by their place in this folder, so that it can move.",
)
@click.option(
    "--timeout", type=click.IntRange(1, 86_400), default=900, show_default=True, help="Seconds to wait for each job."
)
@scope_options
def ingest(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Upload files and folders: text, Markdown, HTML, PDF, DOCX, XLSX, PPTX, CSV, JSON, and chat transcripts.

    A document that is ingested again takes its own place, and a transcript adds what is new. A file belongs to the
    key's own user, or else to the user `default`, unless you name a scope.
    """
    if "" in paths:
        raise click.BadParameter("it is empty.", param_hint="PATH")
    found = sources.find(map(Path, paths))
    wanted = [one for one in found if not one.skipped]
    skipped = [one for one in found if one.skipped]
    if not wanted:
        raise Invalid("There is no file of a supported format there; name one itself, with --format.", code="no_files")
    client = connect()
    scope = scope_of(client, options)
    results = list[dict[str, Any]]()
    stopped = None
    with output.progress_bars() as progress:
        files = progress.add_task("", total=len(wanted))
        stage = progress.add_task("", total=None)

        def report(name: str, done: int, total: int | None) -> None:
            progress.update(stage, description=output.plain(name), completed=done, total=total or 1)

        sender = Sender(client, scope, report, **options)
        for source in wanted:
            progress.update(files, description=output.plain(source.path.name), completed=len(results))
            try:
                result = {"outcome": "not tried"} if stopped else sender.send(source)
                results.append({"path": str(source.path), **result})
            except EXPECTED as error:
                failure = Failure.of(error)
                results.append({"path": str(source.path), "outcome": "failed", **failure.as_json})
                # These failures would recur with every other file.
                stopped = failure.exit if failure.exit in (Exit.UNAVAILABLE, Exit.REFUSED) else None
    if as_json:
        output.print_json({"results": results, "skipped": [{"path": one.path, "why": one.skipped} for one in skipped]})
    else:
        _print(results, skipped)
    if any("error" in one for one in results):
        raise click.exceptions.Exit(stopped or Exit.FAILED)


def _print(results: list[dict[str, Any]], skipped: list[sources.Source]) -> None:
    rows = [[id_, one["outcome"], f"{one['path']} ({_details(one)})"] for one in results for id_ in one.get("ids", [])]
    output.table(["id", "outcome", "file"], rows)
    for one in results:
        if "error" in one:
            output.note(f"{one['path']}: {one['error']['detail']}")
        elif one.get("sample"):
            output.note(f"{one['path']}, read as {one['encoding']}: {one['sample']}")
    if skipped:
        named = ", ".join(f"{one.path} ({one.skipped})" for one in skipped[:_NAMED_SKIPS])
        more = f", and {len(skipped) - _NAMED_SKIPS:,} more that --json lists" if len(skipped) > _NAMED_SKIPS else ""
        output.note(f"Skipped {named}{more}.")
    outcomes = ", ".join(
        f"{count:,} {outcome}" for outcome, count in Counter(one["outcome"] for one in results).items()
    )
    output.note(f"{output.counted(len(results), 'file')}: {outcomes}.")


def _details(result: dict[str, Any]) -> str:
    if result["type"] == "document":
        blank = result.get("pages_without_text")
        parts = [
            output.counted(result["chunks"], "chunk"),
            blank and f"{output.counted(len(blank), 'page')} without text",
        ]
    else:
        parts = [
            output.counted(result["messages"], "message"),
            result["memories"] and output.counted(result["memories"], "new memory", "new memories"),
            result["held"] and f"{result['held']:,} held for review",
            result["earlier_conversations"]
            and f"{output.counted(result['earlier_conversations'], 'earlier conversation')} kept",
            result["ignored_fields"] and f"ignored fields: {' '.join(result['ignored_fields'])}",
        ]
    parts.append(result["encoding"] not in (None, "ascii", "utf-8", "utf_8") and f"read as {result['encoding']}")
    secrets = sum(result["redactions"].values())
    parts.append(secrets and f"{output.counted(secrets, 'secret')} taken out")
    return ", ".join(str(part) for part in parts if part)
