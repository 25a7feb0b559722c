"""Counts tokens, and reads word lists."""

import re

# Four letters of a word, or else any one character but a space before a word.
_PIECE = re.compile(r" ?(?:[A-Z]?[a-z]{1,4}|[A-Z]{1,2})|.", re.DOTALL)


def count_tokens(text: str) -> int:
    """The count errs high, since the caller's model is unknown. Counts of whole lines add up, as a budget needs."""
    # Tokenizers fall back to bytes for rare characters; those of two bytes are common.
    rare = 0 if text.isascii() else sum(len(letter.encode()) - 2 for letter in text if letter > "\u07ff")
    return len(_PIECE.findall(text)) + rare


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
