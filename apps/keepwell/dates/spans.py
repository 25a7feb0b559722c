"""A date expression found in a text."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class DateSpan:
    start: date
    end: date
    span: tuple[int, int]
    relative: bool

    def spoken(self) -> str:
        """Absolute wording that can replace the expression in its sentence."""
        return f"on {self.start.day} {self.start:%B %Y}"
