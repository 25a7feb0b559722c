"""`keepwell eval learning`: what feedback does to later questions."""

import json
from pathlib import Path

import click
from rich.console import Console
from rich.progress import track

from keepwell_platform.cli.django_setup import setup_django
from keepwell_platform.cli.project_access import benchmark_project

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=_FILE)
@click.argument("paraphrases", type=_FILE)
@click.option("--workspace", default="learning", show_default=True)
def learning(file: Path, paraphrases: Path, workspace: str) -> None:
    """Give feedback on some of a LoCoMo file's questions, and measure their paraphrases and the other questions.

    PARAPHRASES is a JSON object from each question that is to get feedback to another wording of it.
    """
    setup_django()
    from keepwell.evaluation import learning as benchmark
    from keepwell.evaluation.datasets.histories import read_histories
    from keepwell.evaluation.datasets.loading import load_history

    histories = read_histories(file)
    reworded = benchmark.read_paraphrases(paraphrases, histories)
    trials = list[benchmark.Trial]()
    with benchmark_project(workspace) as actor:
        for history in track(histories, file.name, console=Console(stderr=True)):
            trials += benchmark.trials(actor, load_history(actor, history), history, reworded)
    for group in dict.fromkeys(trial.group for trial in trials):
        click.echo(json.dumps(benchmark.summary(group, trials)))
