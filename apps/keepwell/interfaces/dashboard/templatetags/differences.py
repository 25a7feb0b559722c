"""Shows how one text became another."""

import re
from difflib import SequenceMatcher

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

register = template.Library()

# Matching costs the square of this. A longer change is shown as one replacement.
_MATCHED_WORDS = 1000


@register.simple_tag
def difference(before: str | None, after: str | None, side: str = "both") -> SafeString:
    """Word by word. `side` is "both", or "before" or "after" for two that stand side by side."""
    old, new = (re.findall(r"\s+|\d+(?:[.,]\d+)+|[^\W\u2e80-\u9fff]+|.", text or "") for text in (before, after))
    hidden = {"before": "ins", "after": "del"}.get(side)
    return format_html_join(
        "", "<{0}>{1}</{0}>", ((tag, "".join(words)) for tag, words in _pieces(old, new) if words and tag != hidden)
    )


def _pieces(old: list[str], new: list[str]) -> list[tuple[str, list[str]]]:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    gone = old[start : len(old) - end]
    come = new[start : len(new) - end]
    changes = [("del", gone), ("ins", come)]
    if max(len(gone), len(come)) <= _MATCHED_WORDS:
        changes = []
        for kind, a, b, c, d in SequenceMatcher(str.isspace, gone, come, autojunk=False).get_opcodes():
            changes += [("span", gone[a:b])] if kind == "equal" else [("del", gone[a:b]), ("ins", come[c:d])]
    return [("span", old[:start]), *changes, ("span", old[len(old) - end :])]


def _shared(one: list[str], other: list[str]) -> int:
    """How many words they start with in common."""
    unequal = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))
