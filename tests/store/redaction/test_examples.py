"""Each line of redaction_examples.txt loses what is marked in it, and nothing else."""

import re
from pathlib import Path

import pytest

from keepwell.store.redaction import Redactor

LINES = Path(__file__).with_name("redaction_examples.txt").read_text(encoding="utf-8").splitlines()
EXAMPLES = [line for line in LINES if line and not line.startswith("#")]


@pytest.mark.parametrize("example", EXAMPLES)
def test_what_is_marked_goes_and_the_rest_stays(example):
    marked = example.replace("⏎", "\n").split(" >> ")
    messages = [{"content": re.sub("[⟦⟧]", "", text)} for text in marked]

    redacted = Redactor().json(messages)

    assert [re.sub(r"\[REDACTED:\w+\]", "⟦⟧", message["content"]) for message in redacted] == [
        re.sub(r"⟦.*?⟧|\[REDACTED:\w+\]", "⟦⟧", text) for text in marked
    ]
