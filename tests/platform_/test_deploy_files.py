"""The files in deploy/ name only what exists."""

import re
from pathlib import Path

from keepwell_platform.cli import main
from tests.manual.pages import settings_read

ROOT = Path(__file__).parents[2]
FILES = [path for path in sorted((ROOT / "deploy").rglob("*")) if path.is_file() and path.name != ".env"]


def test_every_command_parses():
    text = re.sub(r"(?m)^\s*#.*", "", "\n".join(path.read_text() for path in FILES))
    lines = re.findall(r"bin/keepwell ([^\\\n]+)", text) + re.findall(r'\["?keepwell"?, (.+)\]', text)
    named = set()
    for line in lines:
        name, *arguments = [word.strip('",') for word in line.replace("%i", "8000").split()]
        command = main.get_command(None, name)
        assert command, line
        if hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        command.make_context(name, arguments)
        named.add(name)

    assert named == {"migrate", "web", "worker", "scheduler", "models"}


def test_every_setting_is_read():
    named = {name for path in FILES for name in re.findall(r"KEEPWELL_(\w+)", path.read_text())}

    assert "SECRET_KEY" in named
    assert named - settings_read() == set()
