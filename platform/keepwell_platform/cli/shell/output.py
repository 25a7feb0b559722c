"""Prints for people. Whatever came from a user or a server is shown as plain characters."""

import json
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress

# This matches control characters, marks that change the direction of text, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAKS = re.compile("[\t\n\r\f\u2028\u2029]+")
_MIN_TEXT_WIDTH = 36


def plain(value: object) -> str:
    """Returns the value as one printable line, so that no text can pass for a row of its own."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], _BREAKS.sub(" ", str(value)))


def say(sentence: str) -> None:
    click.echo(plain(sentence))


def note(sentence: str) -> None:
    """Prints to standard error, for what is not the command's result."""
    click.echo(plain(sentence), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=str))


def counted(number: int, one: str, several: str = "") -> str:
    plural = several or f"{one}s"
    return f"{number:,} {one if number == 1 else plural}"


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Only the last column is ever wrapped. A pipe gets a line for each row, with tabs between and no headings."""
    cells = [[plain(cell) for cell in row] for row in rows]
    if not (sys.stdout and sys.stdout.isatty()):
        for row in cells:
            click.echo("\t".join(row))
    elif cells:
        _draw(headings, cells)


def _draw(headings: Sequence[str], rows: list[list[str]]) -> None:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    columns = shutil.get_terminal_size().columns
    widths = [max(map(cell_len, column)) + 2 for column in zip(headings, *rows, strict=True)]
    # On a narrow terminal, the last column goes below the others, and there are no headings.
    stacked = sum(widths[:-1]) + min(widths[-1], _MIN_TEXT_WIDTH) > columns
    indent = 2 if stacked else sum(widths[:-1])
    console = Console()
    if not stacked:
        rows = [[heading.upper() for heading in headings], *rows]
    for number, (*fixed, last) in enumerate(rows):
        lines = [line.plain.rstrip() for line in Text(last).wrap(console, max(columns - indent, 10))]
        wrapped = f"\n{' ' * indent}".join(lines)
        if stacked:
            click.echo(f"{click.style('  '.join(filter(None, fixed)), bold=True)}\n  {wrapped}")
        else:
            padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(fixed, widths, strict=False))
            click.secho("".join(padded) + wrapped, bold=number == 0)


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """Yields progress bars that are drawn on standard error, and only if that is a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.table import Column

    label = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=40))
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    quiet = not (sys.stderr and sys.stderr.isatty())
    with Progress(*columns, console=Console(stderr=True, quiet=quiet), transient=True, disable=quiet) as progress:
        yield progress
