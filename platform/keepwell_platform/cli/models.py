"""`keepwell models`."""

import os

import click

from keepwell_platform import folders
from keepwell_platform.cli.django_setup import load_django


@click.group()
def models() -> None:
    """Fetch the models ahead of the first start."""


@models.command()
def fetch() -> None:
    """Download and build the configured models in the cache folder. It needs no database."""
    # Nothing is signed here, and a generated key must not end up in an image.
    os.environ["KEEPWELL_SECRET_KEY"] = "unused"
    load_django()
    from keepwell_platform import installation

    installation.fetch_models()
    click.echo(f"The models are in {folders.cache_dir() / 'models'}.")
