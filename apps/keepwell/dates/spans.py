"""A date expression found in a text."""

from dataclasses import dataclass
from datetime import date

from keepwell.dates.periods import run


@dataclass(frozen=True)
class DateSpan:
    start: date
    end: date  # inclusive
    span: tuple[int, int]  # character offsets of the whole expression, with its "on" or "in"
    relative: bool  # whether it depends on when it was said
    wording: str = ""
    boundary: bool = False  # the text speaks of the time before or after these days

    def spoken(self) -> str:
        """Absolute wording that can replace the expression in its sentence."""
        if self.wording:
            return self.wording
        period = run(self.start, self.end)
        return f"{period.preposition} {period.name}"
