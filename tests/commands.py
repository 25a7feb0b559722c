"""Runs `keepwell` commands in this process, on the tests' database."""

from click.testing import CliRunner

from keepwell_platform.cli import main


def keepwell(*arguments, expect=0):
    done = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert done.exit_code == expect, done.output
    return done.stdout if expect == 0 else done.output
