"""Reads labelled messages in the format of LABELS.md. Run it on files to check them and count their labels."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from keepwell.language.marking.marks import SORTS, Mark

ROLES = {"U: ": "user", "F: ": "friend", "A: ": "assistant", "T: ": "tool"}
_MARK = re.compile(r"<<(\w+)([+?]?)\|(.+?)>>(?!>)", re.DOTALL)
_STRAY_MARK = re.compile(r"<<\w+[+?]*\|")


@dataclass(frozen=True)
class Example:
    role: str
    text: str
    marks: tuple[Mark, ...]
    before: "Example | None"


def read(path: Path) -> list[Example]:
    """Returns the file's messages, but for tools' results. An error names the line at which its message starts."""
    examples = []
    before = None
    for number, opens_exchange, role, marked in _messages(path):
        example = _unmarked(role, marked, None if opens_exchange else before)
        if fault := fault_in(example):
            raise ValueError(f"{path}:{number}: {fault}")
        if role != "tool":
            examples.append(example)
        before = example
    return examples


def fault_in(example: Example) -> str | None:
    if _STRAY_MARK.search(example.text):
        return "A mark is not closed, or is inside another."
    for mark in example.marks:
        words = example.text[mark.start : mark.end]
        if mark.sort not in SORTS.get(example.role, ()):
            return f"A message from the {example.role} cannot have the sort {mark.sort!r}."
        if words != words.strip():
            return "A mark starts or ends with a space."
        if mark.needs == "?" and not example.before:
            return "A mark needs the message before, and there is none."
        if mark.needs == "+" and not mark.start:
            return "A mark needs earlier words, and there are none."
    return None


def _messages(path: Path) -> Iterator[tuple[int, bool, str, str]]:
    """Yields each message's line number, whether it opens an exchange, its role and its marked text."""
    lines = path.read_text(encoding="utf-8").split("\n")
    starts = [index for index, line in enumerate(lines) if line and not line.startswith(" ")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        role = ROLES.get(lines[start][:3])
        if not role:
            raise ValueError(f"{path}:{start + 1}: A line must start with one of {list(ROLES)} or with two spaces.")
        further = [line[2:] for line in lines[start + 1 : end] if line]
        opens_exchange = start == 0 or not lines[start - 1]
        yield start + 1, opens_exchange, role, "\n".join([lines[start][3:], *further])


def _unmarked(role: str, marked: str, before: Example | None) -> Example:
    text = ""
    marks = []
    position = 0
    for found in _MARK.finditer(marked):
        sort, needs, words = found.groups()
        text += marked[position : found.start()]
        marks.append(Mark(len(text), len(text) + len(words), sort, needs))
        text += words
        position = found.end()
    return Example(role, text + marked[position:], tuple(marks), before)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        found = read(Path(name))
        sorts = Counter(mark.sort for example in found for mark in example.marks)
        unmarked = sum(not example.marks for example in found)
        print(f"{name}: {len(found)} messages, {unmarked} with no mark, {dict(sorts.most_common())}")
