"""The files in deploy/, and their page, name only what exists."""

import re
from pathlib import Path

import pytest

from keepwell_platform.cli import main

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


@pytest.mark.parametrize("paths", [FILES, [ROOT / "docs/deploy.md", ROOT / "docs/running.md"]], ids=["deploy", "docs"])
def test_every_setting_is_read(paths):
    source = "\n".join(path.read_text() for folder in ("platform", "apps") for path in (ROOT / folder).rglob("*.py"))
    read = set(re.findall(r'"(?:KEEPWELL_)?([A-Z0-9_]+)"', source))
    named = {name for path in paths for name in re.findall(r"KEEPWELL_(\w+)", path.read_text())}

    assert "SECRET_KEY" in named
    assert named - read == set()
