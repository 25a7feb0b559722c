"""Ends a proof: each claim on a line, and a status that says whether all held."""

import sys
from collections.abc import Mapping
from typing import NoReturn

import click


def conclude(claims: Mapping[str, bool]) -> NoReturn:
    for claim, holds in claims.items():
        click.echo(f"{'ok    ' if holds else 'FAILED'}  {claim}")
    sys.exit(0 if all(claims.values()) else 1)
