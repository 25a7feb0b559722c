"""Turns a message into the model's inputs. Training does so with the same code."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

from keepwell.language.inference.tokenizer import Framed, Tokenizer
from keepwell.language.marking.blocks import own_words
from keepwell.language.marking.marks import Offsets

# These are numbers of tokens.
BEFORE = 24
LONGEST = 192
HEAD = 24
TAIL = 16
MARGIN = 12
_CHARACTERS_BEFORE = 40 * BEFORE
# A word keeps its punctuation, apart from brackets and quotes. In Chinese and Japanese, it is a whole clause.
_WORD = re.compile(r'[^\s<>\[\]()"“”，。！？、；：]{1,60}[，。！？、；：]*|\S')


@dataclass(frozen=True)
class Message:
    role: str
    text: str
    before: str = ""
    """The text of the message before it."""


@dataclass(frozen=True)
class Window:
    framed: Framed
    words: slice
    """The words of the message that this window decides."""
    rows: list[int]
    """The place in the input of each of those words' first token, whose logits count for the word."""


def windows_of(message: Message, tokenizer: Tokenizer) -> tuple[list[Window], Offsets]:
    """Returns inputs that together decide each word once. Each has the end of the message before, and the role.

    A part of a long message is read with the message's first and last words, which say if it is only handed over.
    """
    ids: list[int] = []
    offsets = []
    firsts = []
    for word in _WORD.finditer(own_words(message.text)):
        if tokens := tokenizer.ids(word[0]):
            offsets.append(word.span())
            firsts.append(len(ids))
            ids += tokens
    before = tokenizer.ids(own_words(message.before).rstrip()[-_CHARACTERS_BEFORE:])[-BEFORE:]
    separator = tokenizer.frame([]).ids[-1]
    opening = [*before, separator, *tokenizer.ids(message.role)]
    count = math.ceil(len(ids) / LONGEST)
    cuts = [len(ids) * part // count for part in range(count)]
    windows = []
    for start, end in pairwise([*cuts, len(ids)]):
        earlier = _ends(ids, 0, start, HEAD, MARGIN)
        later = _ends(ids, end, len(ids), MARGIN, TAIL)
        framed = tokenizer.frame([*opening, *earlier, *ids[start:end], *later])
        words = slice(bisect_left(firsts, start), bisect_left(firsts, end))
        shift = 1 + len(opening) + len(earlier) - start
        windows.append(Window(framed, words, rows=[first + shift for first in firsts[words]]))
    return windows, offsets


def _ends(ids: list[int], start: int, end: int, first: int, last: int) -> list[int]:
    """Returns the first and the last few tokens between `start` and `end`."""
    if end - start <= first + last:
        return ids[start:end]
    return ids[start : start + first] + ids[end - last : end]
