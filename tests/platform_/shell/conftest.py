"""Runs the shell's commands in this process, against the real `keepwell up`, with no configuration."""

import json
from uuid import uuid4

import pytest
from click.testing import CliRunner

from keepwell_platform.cli import main


class Shell:
    def __init__(self, data_dir):
        self.env = {"KEEPWELL_DATA_DIR": str(data_dir)}
        self.user = ("--user-id", uuid4().hex)

    def bare(self, *arguments, expect=0, input=None, **env):
        done = CliRunner().invoke(main, list(map(str, arguments)), input, self.env | env, catch_exceptions=False)
        assert done.exit_code == expect, done.output
        return done

    def __call__(self, *arguments, **options):
        """As a user of this test's own."""
        return self.bare(*arguments, *self.user, **options)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def rows(self, *arguments, **options):
        return [line.split("\t") for line in self(*arguments, **options).stdout.splitlines()]


@pytest.fixture
def shell(live):
    return Shell(live.data_dir)


@pytest.fixture
def offline(tmp_path):
    """On a data folder where no server runs."""
    return Shell(tmp_path)
