"""The rows that the CSV, XLSX and JSON readers yield, and the limit on their size."""

from collections.abc import Iterable
from dataclasses import dataclass

ROW_CHARACTERS = 1_000_000
TOO_LONG = f"The row has more than {ROW_CHARACTERS:,} characters, which is the limit."


@dataclass(frozen=True)
class Record:
    line: int
    members: dict[str, object]
    delimiter: str | None = None
    """This is set if the members are a table's cells, which are all text."""
    listed_user: object = None
    """The user that is named beside the JSON list that holds the row."""
    sheet: int | None = None


@dataclass(frozen=True)
class UnusableRow:
    """A row that gives no memory. The cause quotes nothing from the file."""

    line: int
    cause: str
    skipped: bool = False
    """Whether the row is left out though nothing is wrong with it."""
    sheet: int | None = None


# A table's rows, each with its line.
Table = Iterable[tuple[int, list[str]] | UnusableRow]
