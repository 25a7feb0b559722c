"""`keepwell eval locomo` and `keepwell eval longmemeval`, which are clients of a running server."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from keepwell.client import Keepwell
from keepwell.core import limits
from keepwell.core.errors import Forbidden
from keepwell.evaluation.benchmarks import LOCOMO, LONGMEMEVAL, SEARCHES
from keepwell_platform import folders
from keepwell_platform.cli.django_setup import load_django
from keepwell_platform.cli.evaluation.tables import print_report
from keepwell_platform.cli.shell import output
from keepwell_platform.cli.shell.api_client import TEXT, connect, whoami
from keepwell_platform.cli.shell.connection import find
from keepwell_platform.cli.shell.exits import Exit, ShellCommand
from keepwell_platform.cli.shell.local_transport import LocalTransport
from keepwell_platform.env import env_str

if TYPE_CHECKING:
    from keepwell.evaluation.public.judging import Examiner

_HELP = """Measure retrieval on {}, and answers too if KEEPWELL_LLM_URL is set.

Each history is stored on the running server as a new user, and erased afterwards. The same command resumes a run that
was stopped.
"""


def _parameters() -> list[click.Parameter]:
    return [
        click.Argument(["file"], type=click.Path(exists=True, dir_okay=False, path_type=Path)),
        click.Option(["--first"], type=click.IntRange(1, 1_000_000), metavar="N", help="Only the first N entries."),
        click.Option(["--search"], type=click.Choice(SEARCHES), multiple=True, help="All three, unless given."),
        click.Option(["--no-answers"], is_flag=True, help="Only retrieval, even if there is an LLM."),
        click.Option(["--judge-model"], type=TEXT, help="Another model at the LLM's endpoint, to judge with."),
        click.Option(
            ["--max-tokens"],
            type=click.IntRange(100, limits.CONTEXT_TOKENS),
            default=2000,
            show_default=True,
            help="Of the context for an answer.",
        ),
        click.Option(["--restart"], is_flag=True, help="Start a stopped run over."),
        click.Option(["--output", "saved"], type=click.File("a", lazy=False), help="Add the JSON here, as a line."),
    ]


def _measure(
    benchmark: str,
    *,
    file: Path,
    first: int | None,
    search: tuple[str, ...],
    no_answers: bool,
    judge_model: str | None,
    max_tokens: int,
    restart: bool,
    saved: TextIO | None,
    as_json: bool,
) -> None:
    from keepwell.evaluation.public.journal import open_journal
    from keepwell.evaluation.public.running import Run, Source, survey

    context = click.get_current_context()
    if not file.is_file():
        raise click.BadParameter("it is read twice, so it cannot be a pipe.", param_hint="FILE")
    source = Source(file, benchmark, first)
    searches = [name for name in SEARCHES if name in search or not search]
    examiner = _examiner(no_answers, judge_model)
    with output.progress_bars() as progress:
        stage = progress.add_task("", total=None)

        def track(name: str, done: int, total: int) -> None:
            progress.update(stage, description=name, completed=done, total=total)

        found = survey(source, answering=bool(examiner), track=track)
        connection = find()
        local = LocalTransport()
        client = connect(connection, local=local)
        server = _describe(client)
        journal = context.with_resource(
            open_journal(
                folders.cache_dir() / "benchmarks",
                # A local server may come back on another port.
                project=[
                    folders.data_dir() if connection.local else client.url,
                    server["workspace"],
                    server["project"],
                ],
                run=[found.digests, searches, server, examiner and [examiner.identity, max_tokens]],
            )
        )
        if restart:
            journal.clear()
        elif journal.all("ingest"):
            output.note("Resuming an unfinished run; --restart starts it over.")
        run = Run(client, journal, searches, examiner, max_tokens, track, local.clock)
        run.tidy()
        histories = progress.add_task("Histories", total=len(found.digests))
        for number, history in enumerate(source.histories(), 1):
            run.measure(number, history)
            progress.advance(histories)
            if progress.disable:
                output.note(f"{number:,} of {output.counted(len(found.digests), 'history', 'histories')} done.")
    about = {"benchmark": benchmark, "file": file.name, "entries": len(found.digests), "server": server}
    report: dict[str, Any] = about | {"questions": found.questions, "with_evidence": found.with_evidence} | run.report()
    if saved:
        click.echo(json.dumps(report), saved)
    if as_json:
        output.print_json(report)
    else:
        print_report(report)
    if examiner and (failed := report["answers"]["failed"]):
        output.note(f"No verdict on {output.counted(failed, 'question')}. The same command tries only those again.")
        raise click.exceptions.Exit(Exit.FAILED)
    journal.clear()


def _examiner(no_answers: bool, judge_model: str | None) -> "Examiner | None":
    if no_answers or not env_str("KEEPWELL_LLM_URL"):
        if judge_model:
            raise click.UsageError("--judge-model needs KEEPWELL_LLM_URL, and does not go with --no-answers.")
        return None
    load_django()
    from keepwell.evaluation.public.judging import Examiner
    from keepwell.workspaces.projects.llm import server_endpoint

    return Examiner(server_endpoint(), judge_model)


def _describe(client: Keepwell) -> dict[str, Any]:
    """Returns what the server reports of the things that affect a benchmark's figures."""
    key = whoami(client)
    if key["role"] not in ("admin", "owner") or key["bound"] or key["namespaces"]:
        raise Forbidden("A benchmark erases what it stores, so it needs an admin key with no bound ids or namespaces.")
    return {name: key[name] for name in ("workspace", "project", "version")} | {"llm": client.request("GET", "/v1/llm")}


COMMANDS = [
    ShellCommand(name.lower(), params=_parameters(), callback=partial(_measure, name), help=_HELP.format(name))
    for name in (LOCOMO, LONGMEMEVAL)
]
