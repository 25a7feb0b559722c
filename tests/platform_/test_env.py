"""Reading settings from environment variables."""

import subprocess
import sys

import pytest

from keepwell.core.errors import Invalid
from keepwell_platform.env import env_bool, env_float, env_int, env_list, env_str


@pytest.mark.parametrize("read", [env_int, env_float])
@pytest.mark.parametrize(("text", "number"), [("", 7), (" ", 7), ("12", 12), (" 12\r", 12)])
def test_a_number_as_an_env_file_may_hold_it(monkeypatch, read, text, number):
    monkeypatch.setenv("KEEPWELL_SOME", text)

    assert read("KEEPWELL_SOME", 7) == number


@pytest.mark.parametrize("read", [env_int, env_float])
@pytest.mark.parametrize("text", ["20s", "0", "-1", "nan", "inf", "1,5"])
def test_what_is_no_such_number_is_named(monkeypatch, read, text):
    monkeypatch.setenv("KEEPWELL_SOME", text)

    with pytest.raises(Invalid, match="KEEPWELL_SOME must be"):
        read("KEEPWELL_SOME", 7)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [(text, True) for text in ("true", " True\r", "on", "ok", "y", "YES", "1", "2")]
    + [(text, False) for text in ("", "false", "off", "no", "0")],
)
def test_the_spellings_of_a_switch(monkeypatch, text, meaning):
    monkeypatch.setenv("KEEPWELL_SOME", text)

    assert env_bool("KEEPWELL_SOME") is meaning


@pytest.mark.parametrize(("text", "items"), [("", []), ("a,,b,", ["a", "b"]), ("$secret", ["$secret"])])
def test_a_text_or_a_list_has_its_default_only_while_it_is_unset(monkeypatch, text, items):
    assert env_str("KEEPWELL_SOME", "usual") == "usual"
    assert env_list("KEEPWELL_SOME", ["usual"]) == ["usual"]

    monkeypatch.setenv("KEEPWELL_SOME", text)

    assert env_str("KEEPWELL_SOME", "usual") == text
    assert env_list("KEEPWELL_SOME", ["usual"]) == items


def test_a_command_says_so_in_one_line(monkeypatch):
    monkeypatch.setenv("KEEPWELL_LLM_TIMEOUT", "2m")

    ran = subprocess.run([sys.executable, "-m", "keepwell_platform", "models", "fetch"], capture_output=True, text=True)

    assert ran.returncode == 1
    assert ran.stderr.splitlines() == ["KEEPWELL_LLM_TIMEOUT must be a number from 0.001 to 86400, with no unit."]
