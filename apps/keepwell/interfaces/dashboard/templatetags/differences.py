"""The template tag that marks the differences between two texts."""

import re
from difflib import SequenceMatcher

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

register = template.Library()

# Matching takes quadratic time, so a change of more words than this is shown as one replacement.
_MATCHED_WORDS = 1000


@register.simple_tag
def difference(before: str | None, after: str | None, side: str = "both") -> SafeString:
    """Compares word by word. `side` is "both", or "before" or "after" for two texts that are shown side by side."""
    old = _words(before)
    new = _words(after)
    hidden = {"before": "ins", "after": "del"}.get(side)
    return format_html_join(
        "", "<{0}>{1}</{0}>", ((tag, "".join(words)) for tag, words in _pieces(old, new) if words and tag != hidden)
    )


def _words(text: str | None) -> list[str]:
    """Splits text into runs of spaces, numbers, words, and single other characters, such as Chinese ones."""
    return re.findall(r"\s+|\d+(?:[.,]\d+)+|[^\W\u2e80-\u9fff]+|.", text or "")


def _pieces(old: list[str], new: list[str]) -> list[tuple[str, list[str]]]:
    start = _common_prefix_length(old, new)
    end = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    removed = old[start : len(old) - end]
    added = new[start : len(new) - end]
    changes = [("del", removed), ("ins", added)]
    if max(len(removed), len(added)) <= _MATCHED_WORDS:
        changes = []
        for kind, old_start, old_end, new_start, new_end in SequenceMatcher(
            str.isspace, removed, added, autojunk=False
        ).get_opcodes():
            changes += (
                [("span", removed[old_start:old_end])]
                if kind == "equal"
                else [("del", removed[old_start:old_end]), ("ins", added[new_start:new_end])]
            )
    return [("span", old[:start]), *changes, ("span", old[len(old) - end :])]


def _common_prefix_length(one: list[str], other: list[str]) -> int:
    """Returns the number of words that both lists start with."""
    unequal = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))
