"""A date expression found in a text."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class DateSpan:
    start: date
    end: date  # inclusive
    span: tuple[int, int]  # character offsets of the whole expression, with its "on" or "in"
    relative: bool  # whether it depends on when it was said
    wording: str  # absolute, to replace the expression in its sentence
    boundary: bool  # the text speaks of the time before or after these days
