"""Finds the answer in what a chat model wrote around it: thinking, fences and remarks."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from keepwell.core.storable import UNSTORABLE

_THINKING = r"think|thinking|thought|reasoning"
_THINKING_STARTS = re.compile(rf"\s*[<\[](?:{_THINKING})[>\]]", re.I)
_THINKING_ENDS = re.compile(rf"[<\[]/(?:{_THINKING})[>\]]", re.I)
_BARE = re.compile(r'\s*(?:```(?:json)?\s*)?(?:\{\s*"|\[\s*[{"])', re.I)
_FENCE = re.compile(r"^[ \t]*```(?:json)?(?=\s*[\[{])", re.I | re.M)
_OPENING = re.compile(r"""\{\s*(?:["'}]|\Z)|\[\s*(?:["'\[\]{]|\Z)""")
_STRING_OR_BRACKET = re.compile(r'"(?>(?:[^"\\]|\\.)*)"?|[\[\]{}]', re.S)
_LINE_ENDS = re.compile(r"[ \t\r]*(?:\n|```|\Z)")


class Unfinished(ValueError):
    """The text stops before its answer does."""


def without_thinking(text: str) -> str:
    # Some chat templates write the opening tag themselves, so only the closing one is sure to be there.
    if not _BARE.match(text) and (end := _THINKING_ENDS.search(text)):
        return text[end.end() :].strip()
    if _THINKING_STARTS.match(text):
        raise Unfinished
    return text.strip()


def json_in(text: str) -> object:
    """Returns the JSON answer in the text.

    Raises ValueError rather than return a part of a broken answer, or a draft that came before it.
    """
    text = without_thinking(text)
    if fences := list(_FENCE.finditer(text)):
        text = text[fences[-1].end() :].partition("\n```")[0]
    spans = list(_bracketed(text))
    if not spans:
        raise ValueError("no JSON")
    try:
        if len(spans) > 1 and all(not text[a[1] : b[0]].strip(", \r\n") for a, b in pairwise(spans)):
            return [storable(json.loads(text[start:end], strict=False)) for start, end in spans]
        # A value in the middle of a line is more likely a remark about the answer.
        ending_a_line = [span for span in spans if _LINE_ENDS.match(text, span[1])]
        start, end = ending_a_line[-1] if ending_a_line else max(spans, key=lambda span: span[1] - span[0])
        return storable(json.loads(text[start:end], strict=False))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def storable(value: object) -> object:
    """Removes the characters that JSON can express but PostgreSQL cannot store."""
    if isinstance(value, dict):
        return {storable(name): storable(member) for name, member in value.items()}
    if isinstance(value, list):
        return [storable(member) for member in value]
    return UNSTORABLE.sub("", value) if isinstance(value, str) else value


def _bracketed(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while opening := _OPENING.search(text, position):
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            if token[0] in ("[", "{"):
                depth += 1
            elif token[0] in ("]", "}"):
                depth -= 1
            if not depth:
                break
        else:
            raise Unfinished
        position = token.end()
        yield opening.start(), position
