"""How long the fuzz tests run: `FUZZ_ROUNDS=50` tries fifty times as many examples as usual."""

import os

from hypothesis import settings

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))


def examples(usually):
    return settings(max_examples=usually * ROUNDS)
