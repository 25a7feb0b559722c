"""Prints a public benchmark's report as tables."""

from collections.abc import Mapping
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table

from keepwell_platform.cli.shell import output

# This is wide enough that no figure is ever cut short.
_WIDTH = 400


def print_report(report: Mapping[str, Any]) -> None:
    ingest = report["ingest"]
    output.say(
        f"{report['benchmark']}, {report['file']}: {output.counted(report['questions'], 'question')}, "
        f"{report['with_evidence']:,} with an answer and evidence to score retrieval by."
    )
    output.say(f"Ingested {output.counted(ingest['messages'], 'message')}, {ingest['messages_per_s']} a second.")
    for name, figures in report["retrieval"].items():
        click.echo(f"\nSearch {name}: p50 {figures['p50_ms']} ms, p95 {figures['p95_ms']} ms")
        _table("category", figures["by_category"], {"all": figures})
    if answers := report["answers"]:
        click.echo()
        output.say(f"Answers by {answers['model']}, judged by {answers['judge_model']}")
        abstention = answers["abstention"]
        among = {"of those, unanswerable": abstention} if abstention["judged"] or abstention["failed"] else {}
        _table("category", answers["by_category"], {"all": answers} | among)
        click.echo()
        _table("step", answers["steps"], {})
        for cause, count in answers["failures"].items():
            output.say(f"{count:,} failed: {cause}")


def _table(heading: str, rows: Mapping[str, Mapping[str, Any]], totals: Mapping[str, Mapping[str, Any]]) -> None:
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    table = Table(heading, *(Column(name, justify="right") for name in names), box=box.SIMPLE_HEAD, show_edge=False)
    for label, row in [*rows.items(), *totals.items()]:
        table.add_row(output.plain(label), *(_cell(name, row.get(name)) for name in names))
    Console(markup=False, emoji=False, highlight=False, width=_WIDTH).print(table)


def _cell(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) or name.endswith("_ms") else f"{value:.3f}"
