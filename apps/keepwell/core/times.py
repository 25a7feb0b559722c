"""Reading the times that callers send."""

from datetime import UTC, datetime, timedelta, timezone

# Far enough inside what Python and PostgreSQL hold that no offset or added period overflows.
YEARS = range(1000, 9000)
# No place has had a larger one, and PostgreSQL reads none.
_OFFSET_BOUND = timedelta(hours=16)


def parse_instant(text: object) -> datetime:
    """An ISO 8601 date or time. It keeps its own offset; without one it is UTC."""
    try:
        moment = text if isinstance(text, datetime) else datetime.fromisoformat(str(text).strip().upper())
    except ValueError:
        moment = None
    if moment is None or not isinstance(text, str | datetime):
        raise ValueError("must be an ISO 8601 time, such as 2025-03-10T14:00:00Z (in a URL, write + as %2B)")
    if moment.year not in YEARS:
        raise ValueError(f"must lie between the years {YEARS[0]} and {YEARS[-1]}")
    offset = moment.utcoffset() or timedelta()
    if abs(offset) >= _OFFSET_BOUND or offset.microseconds:
        raise ValueError("must have an offset between -15:59 and +15:59")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def offset_seconds(moment: datetime) -> int:
    """PostgreSQL keeps an instant without its offset, so that is stored beside it."""
    return int((moment.utcoffset() or timedelta()).total_seconds())


def in_offset(moment: datetime, seconds: int) -> datetime:
    return moment.astimezone(timezone(timedelta(seconds=seconds)))
