"""What the readers give, and their limit."""

from collections.abc import Iterable
from dataclasses import dataclass

ROW_CHARACTERS = 1_000_000
TOO_LONG = f"The row has more than {ROW_CHARACTERS:,} characters, which is the limit."


@dataclass(frozen=True)
class Record:
    line: int
    members: dict[str, object]
    delimiter: str | None = None
    """Set if the members are a table's cells, and so all text."""
    listed_user: object = None
    """The user that stands beside the list that holds the row."""
    sheet: int | None = None


@dataclass(frozen=True)
class Flaw:
    """A row that gives no memory. The cause quotes nothing from the file."""

    line: int
    cause: str
    skipped: bool = False
    """Nothing is wrong with it."""
    sheet: int | None = None


# A table's rows, each with its line.
Table = Iterable[tuple[int, list[str]] | Flaw]
