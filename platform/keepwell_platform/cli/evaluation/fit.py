"""`keepwell eval fit`: fits the weights with which search results are rescored."""

import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import TextIO

import click
from rich.console import Console
from rich.progress import track

from keepwell_platform.cli.django_setup import setup_django
from keepwell_platform.cli.project_access import benchmark_project


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--workspace", default="benchmarks", show_default=True)
@click.option("--ablate", is_flag=True, help="Also fit and measure without each strategy, one at a time.")
@click.option("--output", type=click.File("w"), help="Write the weights here, as recall/weights.json has them.")
def fit(files: tuple[Path, ...], workspace: str, ablate: bool, output: TextIO | None) -> None:
    """Fit the rescoring to LoCoMo or LongMemEval files, and print its cross-validated recall@10."""
    setup_django()
    from keepwell.evaluation import fitting
    from keepwell.evaluation.datasets import loading
    from keepwell.evaluation.datasets.histories import read_histories
    from keepwell.recall.search.query import STRATEGIES

    histories = {path: read_histories(path) for path in files}
    actor = click.get_current_context().with_resource(benchmark_project(workspace))
    users = {
        path: [loading.load_history(actor, one) for one in track(of_file, path.name, console=Console(stderr=True))]
        for path, of_file in histories.items()
    }
    ablated = STRATEGIES if ablate else ()
    for left_out in [None, *ablated]:
        examples = list[fitting.Example]()
        labels = list[str]()
        for path, of_file in histories.items():
            # Each question of a small file weighs more, but the file as a whole still weighs less than a large one.
            weight = sum(len(history.cases) for history in of_file) ** -0.5
            for number, (history, user_id) in enumerate(zip(of_file, users[path], strict=True)):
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
