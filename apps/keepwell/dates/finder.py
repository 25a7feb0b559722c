"""Find the date expressions in a text."""

import re
from datetime import date, datetime, timedelta

from keepwell.dates.spans import DateSpan

_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}


def find_dates(text: str, said_at: datetime, *, question: bool = False) -> list[DateSpan]:
    if not 1 < said_at.year < 9999:
        return []
    found = []
    for match in re.finditer(r"\b(?:yesterday|today|tomorrow)\b", text, re.I | re.A):
        day = said_at.date() + timedelta(_DAYS[match[0].lower()])
        found.append(DateSpan(day, day, match.span(), True))
    return found


def occurred(text: str, said_at: datetime, *, question: bool = False) -> tuple[date, date] | None:
    found = find_dates(text, said_at, question=question)
    return (found[0].start, found[0].end) if found else None
