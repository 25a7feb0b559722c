"""`keepwell eval`: suites, benchmarks, and the fitting of the rescoring."""

import click

from keepwell_platform.cli.evaluation import fit, learning, public, scale, suites


@click.group("eval", commands=[suites.run, suites.compare, *public.COMMANDS, fit.fit, learning.learning, scale.scale])
def evaluate() -> None:
    """Measure recall and speed."""
