"""Judges whether a table's first row names its columns. A table is read without names unless it seems to."""

import re
from collections import Counter
from collections.abc import Sequence

# The first of these that fits a whole cell is its shape.
_SHAPES = {
    "year": re.compile(r"(?:19|20)\d\d"),
    "figure": re.compile(r"[\W_]*\d[\W\d_TZ]*"),
    "address": re.compile(r"\S+(?:@|://)\S+"),
    "sentence": re.compile(r".{60,}|.{12,}[.!?]|.+[。！？]", re.DOTALL),
    "code": re.compile(r".*\d.*", re.DOTALL),
}
_COLUMN_WORDS = frozenset(
    {"name", "id", "title", "text", "description", "question", "answer", "key", "value", "type", "category"}
    | {"status", "date", "user", "email", "city", "country", "note", "notes", "comment", "item", "term", "role"}
)


def is_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Returns whether `first` is a header. Each column votes, by whether its first cell is like those below it."""
    columns = [
        [row[place] for row in below if row != first and any(row[place : place + 1])] for place in range(len(first))
    ]
    votes = [_vote(cell, column) for cell, column in zip(first, columns, strict=True) if cell and column]
    if any(votes):
        return sum(votes) > 0
    # Where no column can tell, the row is a header only if it is in lower case and the rows below are not.
    return "".join(first).islower() and not "".join(cell for row in below for cell in row).islower()


def _vote(cell: str, column: Sequence[str]) -> int:
    """Returns 1 if the cell looks like the column's name, -1 if it looks like a value, and otherwise 0."""
    if cell in column:
        return -1
    shapes = Counter(map(_shape, column))
    shape = _shape(cell)
    if shape != "words":
        if shape in shapes or shape in ("address", "sentence"):
            return -1
        return int(shape != "figure")
    is_usual_name = cell.lower().replace("_", " ").rpartition(" ")[2] in _COLUMN_WORDS
    return int(is_usual_name or 2 * shapes["words"] < len(column))


def _shape(cell: str) -> str:
    return next((name for name, pattern in _SHAPES.items() if pattern.fullmatch(cell[:200])), "words")
