"""What every detector reports, and the marker that takes its place."""

from typing import NamedTuple

# This is not \b, because CJK text has no spaces, and in logs and URLs a word may follow an escape such as \n or %20.
WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%20)|(?<=%22)|(?<=%3[Dd]))"


class Hit(NamedTuple):
    start: int
    end: int
    kind: str


def marker(kind: str) -> str:
    return f"[REDACTED:{kind}]"
