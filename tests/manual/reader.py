"""Follows one page as its reader would, with an admin key and an empty folder."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import click
from click.testing import CliRunner

from keepwell_platform.cli import main
from tests.callers import Team

# The shell sees this line, and then the example as it is printed.
_STRICT = 'set -euo pipefail; curl() { command curl -q --fail-with-body -sS --noproxy "*" "$@"; }\n'


def command_of(arguments):
    """The command that a `keepwell` line names, and the arguments that are left for it."""
    command = main
    rest = list(arguments)
    while isinstance(command, click.Group):
        command = command.get_command(None, rest.pop(0))
        assert command, f"There is no such command: keepwell {shlex.join(arguments)}"
    return command, rest


class Reader:
    def __init__(self, url, monkeypatch):
        self.team = Team("manual")
        self.admin = self.team.key("admin")
        self.names = {}
        """The globals of the page's Python."""
        self.replies = []
        """What each `curl` has got."""
        self.stand_ins = {"http://127.0.0.1:8000": url, "kw_...": self.admin.secret}
        """What a reader would type in place of the page's own words."""
        self._setenv = monkeypatch.setenv
        self._setenv("KEEPWELL_URL", url)
        self._setenv("KEEPWELL_API_KEY", self.admin.secret)
        monkeypatch.setattr(click, "confirm", lambda *_, **__: True)

    def typed(self, text):
        for printed, own in self.stand_ins.items():
            text = text.replace(printed, own)
        return text

    def python(self, code):
        exec(self.typed(code), self.names)

    def sh(self, line):
        """`keepwell` runs in this process, since each start of Django takes seconds."""
        line = re.sub(r"\$\((keepwell .*)\)", lambda inner: self.sh(inner[1]).strip(), self.typed(line))
        match shlex.split(line, comments=True):
            case ["curl", *_]:
                self._curl(line)
            case ["export", *pairs]:
                for name, value in (pair.split("=", 1) for pair in pairs):
                    assert name in ("KEEPWELL_URL", "KEEPWELL_API_KEY"), f"{name} would not reach the server."
                    self._setenv(name, value)
            case ["keepwell", *arguments, ">", file]:
                Path(file).write_text(self._keepwell(arguments))
            case ["keepwell", *arguments]:
                return self._keepwell(arguments)
            case ["echo", text, "|", "keepwell", *arguments]:
                return self._keepwell(arguments, f"{text}\n")
            case _:
                raise AssertionError(f"This cannot be run, and is not in not_run.py: {line}")
        return ""

    def _curl(self, line):
        assert re.match(r'curl (-X \w+ )?"\$KEEPWELL_URL/', line), f"It must call $KEEPWELL_URL: {line}"
        done = subprocess.run(["bash", "-c", _STRICT + line], capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stderr}{done.stdout}"
        self.replies.append(reply := json.loads(done.stdout))
        assert "wait=" not in line or reply["status"] == "succeeded", reply

    def _keepwell(self, arguments, piped=None):
        # Other tests share the database, so every workspace and project that a page means is this reader's.
        # Of an option that is given twice, the last counts.
        own = {"workspace": self.team.workspace, "project": self.team.project.name}
        arguments = [os.path.expandvars(argument) for argument in arguments]
        for option in command_of(arguments)[0].params:
            meant = option.name == "workspace" or option.default == "default" or "--project" in arguments
            if option.name in own and meant:
                arguments += [f"--{option.name}", own[option.name]]
        done = CliRunner().invoke(main, arguments, piped, catch_exceptions=False)
        assert done.exit_code == 0, f"keepwell {shlex.join(arguments)}\n{done.output}"
        return done.stdout
