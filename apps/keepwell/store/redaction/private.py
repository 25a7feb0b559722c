"""Finds the text that its writer has put between `<private>` and `</private>`."""

import re
from collections.abc import Iterator

from keepwell.store.redaction.values import Hit

PRIVATE_MARKER = "[REDACTED:private]"
PRIVATE_TAG = re.compile(r"<(/?)private\s{0,9}>", re.I)


def find_private_text(text: str) -> Iterator[Hit]:
    """Tags may nest. One that is never closed is left, since a document may only be speaking of it."""
    openings = []
    for tag in PRIVATE_TAG.finditer(text):
        if not tag[1]:
            openings.append(tag.start())
        elif openings:
            yield Hit(openings.pop(), tag.end(), "private")
