"""What the readers take and give, and their limits. docs/reference/documents.md lists those for users."""

from dataclasses import dataclass
from typing import Literal

from keepwell.core.errors import Unprocessable

Format = Literal["text", "markdown", "html", "pdf", "docx", "csv", "json"]

CHARACTERS = 4_000_000
CHUNKS = 20_000
PAGES = 2_000
UNPACKED_BYTES = 64 * 2**20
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
    """A PDF's pages are parted by PAGE_BREAK."""
    encoding: str | None = None


class Unreadable(Unprocessable):
    code = "unreadable_file"


def require_at_most(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise Unreadable(f"The document has more than {limit:,} {unit}, which is the limit.", code="too_large")
