"""`keepwell eval`: benchmarks, and the fitting of the rescoring. They keep their data in a workspace of their own."""

import json
import statistics
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

import click
from rich.console import Console
from rich.progress import Progress, track

from keepwell_platform.cli import public_benchmarks, suites
from keepwell_platform.cli.django_setup import setup_django
from keepwell_platform.cli.evaluate_learning import learning
from keepwell_platform.cli.evaluate_workspace import inside

_stderr = Console(stderr=True)


@click.group("eval", commands={"run": suites.run, "compare": suites.compare, **public_benchmarks.COMMANDS})
def evaluate() -> None:
    """Measure recall and speed."""


@evaluate.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--workspace", default="benchmarks", show_default=True)
@click.option("--ablate", is_flag=True, help="Also fit and measure without each strategy in turn.")
@click.option("--output", type=click.File("w"), help="Write the weights here, as recall/weights.json has them.")
def fit(files: tuple[Path, ...], workspace: str, ablate: bool, output: TextIO | None) -> None:
    """Fit the rescoring to LoCoMo or LongMemEval files, and print its cross-validated recall@10."""
    setup_django()
    from keepwell.evaluation import fitting, stocking
    from keepwell.evaluation.datasets import read_histories
    from keepwell.recall.query import STRATEGIES

    histories = {path: read_histories(path) for path in files}
    actor = click.get_current_context().with_resource(inside(workspace))
    users = {
        path: [stocking.stock(actor, one) for one in track(own, path.name, console=_stderr)]
        for path, own in histories.items()
    }
    for left_out in [None, *(STRATEGIES if ablate else [])]:
        examples, labels = list[fitting.Example](), list[str]()
        for path, own in histories.items():
            # A file with few questions counts for more than its size, and less than a large one.
            weight = sum(len(history.cases) for history in own) ** -0.5
            for number, (history, user_id) in enumerate(zip(own, users[path], strict=True)):
                strategies = [name for name in STRATEGIES if name != left_out]
                examples += fitting.examples(
                    actor, user_id, history, strategies, fold=number % fitting.FOLDS, weight=weight
                )
            labels += [path.name] * (len(examples) - len(labels))
        recalls = defaultdict(list)
        for label, example, totals in zip(labels, examples, fitting.cross_validate(examples), strict=True):
            for name in (label, f"{label} {example.case.category}"):
                recalls[name].append(example.recall(totals))
        click.echo(
            json.dumps(
                {"without": left_out} | {name: round(statistics.fmean(recalls[name]), 3) for name in sorted(recalls)}
            )
        )
        if output and left_out is None:
            weights = dict(zip(examples[0].names, fitting.fit(examples).round(3).tolist(), strict=True))
            click.echo(json.dumps(weights, indent=2), output)


@evaluate.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(1, 10_000_000))
@click.option("--workspace", default="scale", show_default=True)
def scale(sizes: tuple[int, ...], workspace: str) -> None:
    """Time searches in one scope of each size (1000 10000 100000), and in a small one beside the largest."""
    setup_django()
    from keepwell.evaluation import scale as benchmark

    sizes = tuple(sorted(sizes or (1_000, 10_000, 100_000)))
    places = [("small, alone", f"{workspace} alone", 100), ("small, beside the others", workspace, 100)]
    places += [("one scope", workspace, size) for size in sizes]
    with Progress(console=_stderr) as progress:
        for _, name, size in places:
            task = progress.add_task(f"{size:,} memories", total=size)
            with inside(name) as actor:
                for added in benchmark.fill(actor, f"user-{size}", size):
                    progress.advance(task, added)
    for label, name, size in places:
        with inside(name) as actor:
            click.echo(json.dumps({"scope": label} | asdict(benchmark.measure(actor, f"user-{size}", size))))


evaluate.add_command(learning)
