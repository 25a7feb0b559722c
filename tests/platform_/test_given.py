"""Numbers and choices among the settings."""

import subprocess
import sys

import pytest

from keepwell.core.errors import Invalid
from keepwell_platform import given


@pytest.mark.parametrize("read", [given.whole, given.duration])
@pytest.mark.parametrize(("text", "number"), [("", 7), (" ", 7), ("12", 12), (" 12\r", 12)])
def test_a_number_as_an_env_file_may_hold_it(monkeypatch, read, text, number):
    monkeypatch.setenv("KEEPWELL_SOME", text)

    assert read("SOME", 7) == number


@pytest.mark.parametrize("read", [given.whole, given.duration])
@pytest.mark.parametrize("text", ["20s", "0", "-1", "nan", "inf", "1,5"])
def test_what_is_no_such_number_is_named(monkeypatch, read, text):
    monkeypatch.setenv("KEEPWELL_SOME", text)

    with pytest.raises(Invalid, match="KEEPWELL_SOME must be"):
        read("SOME", 7)


def test_a_command_says_so_in_one_line(monkeypatch):
    monkeypatch.setenv("KEEPWELL_LLM_TIMEOUT", "2m")

    ran = subprocess.run([sys.executable, "-m", "keepwell_platform", "models", "fetch"], capture_output=True, text=True)

    assert ran.returncode == 1
    assert ran.stderr.splitlines() == ["KEEPWELL_LLM_TIMEOUT must be a number from 0.001 to 86400, with no unit."]
