"""`keepwell eval scale`: how search time grows with a scope."""

import json
from dataclasses import asdict

import click
from rich.console import Console
from rich.progress import Progress

from keepwell_platform.cli.django_setup import setup_django
from keepwell_platform.cli.project_access import benchmark_project


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(1, 10_000_000))
@click.option("--workspace", default="scale", show_default=True)
def scale(sizes: tuple[int, ...], workspace: str) -> None:
    """Time searches in one scope of each size (1000 10000 100000), and in a small one beside the largest."""
    setup_django()
    from keepwell.evaluation import scale as benchmark

    sizes = tuple(sorted(sizes or (1_000, 10_000, 100_000)))
    places = [("small, alone", f"{workspace} alone", 100), ("small, beside the others", workspace, 100)]
    places += [("one scope", workspace, size) for size in sizes]
    with Progress(console=Console(stderr=True)) as progress:
        for _, name, size in places:
            task = progress.add_task(f"{size:,} memories", total=size)
            with benchmark_project(name) as actor:
                for added in benchmark.fill(actor, f"user-{size}", size):
                    progress.advance(task, added)
    for label, name, size in places:
        with benchmark_project(name) as actor:
            click.echo(json.dumps({"scope": label} | asdict(benchmark.measure(actor, f"user-{size}", size))))
