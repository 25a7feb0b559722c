"""The days that English text speaks of, as inclusive ranges anchored on when it was said."""

from keepwell.language.dates.finder import DateSpan, find_dates, occurred

__all__ = ["DateSpan", "find_dates", "occurred"]
