"""Counts tokens without knowing the caller's model, erring on the high side."""

import re

# Four letters of a word, or else any one character but a space before a word.
_PIECE = re.compile(r" ?(?:[A-Z]?[a-z]{1,4}|[A-Z]{1,2})|.", re.DOTALL)


def count_tokens(text: str) -> int:
    """Counts of whole lines add up, so a budget can be spent line by line."""
    # Tokenizers fall back to bytes for rare characters; those of two bytes are common.
    rare = 0 if text.isascii() else sum(len(letter.encode()) - 2 for letter in text if letter > "\u07ff")
    return len(_PIECE.findall(text)) + rare
