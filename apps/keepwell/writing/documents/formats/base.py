"""The types that the format readers share, and their limits, which docs/reference/documents.md lists for users."""

from dataclasses import dataclass, field
from typing import Literal

from keepwell.core.decoding import Unreadable

Format = Literal["text", "markdown", "html", "pdf", "docx", "xlsx", "pptx", "csv", "json"]

CHARACTERS = 4_000_000
CHUNKS = 20_000
PAGES = 2_000
UNPACKED_BYTES = 64 * 2**20
PACKED_FILES = 20_000
CELLS = 2_000_000
CELL_CHARACTERS = 32_000_000
PAGE_BREAK = "\f"


@dataclass(frozen=True)
class Hints:
    """What the sender says about a file."""

    filename: str = ""
    media_type: str = ""
    format: Format | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Converted:
    format: Format
    text: str
    """A PDF's pages are separated by PAGE_BREAK."""
    encoding: str | None = None


@dataclass(frozen=True)
class Sheet:
    name: str
    hidden: bool
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    """Each row that is not empty, with its number."""
    uncalculated: list[int] = field(default_factory=list)
    """The rows that show a formula, because its result was not saved."""


def require_at_most(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise Unreadable(f"The file has more than {limit:,} {unit}, which is the limit.", code="too_large")
