"""The days that English text speaks of, as inclusive ranges anchored on when it was said."""

from keepwell.language.dates.finder import find_dates, occurred
from keepwell.language.dates.spans import DateSpan

__all__ = ["DateSpan", "find_dates", "occurred"]
