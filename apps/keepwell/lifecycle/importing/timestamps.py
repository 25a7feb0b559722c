"""Reads a time as people and spreadsheets write it. What could mean two things is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from keepwell.lifecycle.importing.options import DateOrder

_LONGEST = 80
_MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_WEEKDAY = re.compile(r"\A(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_CLOCK = re.compile(
    r"(?:t|\bat )?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<utc>z|utc|gmt)? ?(?P<offset>[+-]\d\d(?::?\d\d)?)?"
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_UNREADABLE = "is not a date or time that can be read; write it as 2025-03-10 or 2025-03-10T14:00:00Z"


class UnclearTimestamp(ValueError):
    """The text is not a time, or could mean more than one."""


def read_timestamp(written: str, order: DateOrder | None, zone: ZoneInfo) -> datetime:
    text = " ".join(written.lower().split())
    if len(text) > _LONGEST:
        raise UnclearTimestamp(_UNREADABLE)
    try:
        moment = _from_number(text) or _from_text(text, order)
    except UnclearTimestamp:
        raise
    except (ValueError, OverflowError):
        raise UnclearTimestamp(_UNREADABLE) from None
    if moment.tzinfo:
        return moment
    zoned = moment.replace(tzinfo=zone)
    if moment.time() != time() and zoned.utcoffset() != zoned.replace(fold=1).utcoffset():
        raise UnclearTimestamp("falls in the hour when the clocks change; add its offset, such as +01:00")
    return zoned


def _from_number(text: str) -> datetime | None:
    """Reads Unix time in seconds or milliseconds, or a spreadsheet's count of days."""
    if not re.fullmatch(r"\d+([.,]\d+)?", text):
        return None
    number = float(text.replace(",", "."))
    if 1e8 <= number < 1e10 or 1e11 <= number < 1e13:
        return datetime.fromtimestamp(number if number < 1e10 else number / 1000, UTC)
    if 1e4 <= number < 1e5:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    return None


def _from_text(text: str, order: DateOrder | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper())
    clock = _CLOCK.search(text)
    if not clock:
        return datetime.combine(_day(text, order), time())
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            raise UnclearTimestamp(_UNREADABLE)
        hour %= 12
        if clock["half"] == "p":
            hour += 12
    offset = clock["offset"] or ("Z" if clock["utc"] else "")
    at = time.fromisoformat(f"{hour:02}:{clock['minute']}:{clock['second'] or '00'}.{clock['fraction'] or 0}{offset}")
    return datetime.combine(_day(f"{text[: clock.start()]} {text[clock.end() :]}", order), at)


def _day(text: str, order: DateOrder | None) -> date:
    bare = re.sub(r"(?<=\d)(st|nd|rd|th)\b( of\b)?", "", _WEEKDAY.sub("", text))
    parts = re.findall(r"\d+|[^\W\d]+", bare)
    first, second, third = parts
    if first.isalpha():
        return date(_year(third), _month(first), int(second))
    if len(first) == 4 or (order == "ymd" and len(third) < 4):
        return date(_year(first), _month(second), int(third))
    if second.isalpha():
        return date(_year(third), _month(second), int(first))
    if order in (None, "ymd"):
        day_first = int(first) > 12 or int(first) == int(second) or f"{first}.{second}." in text
        if len(third) < 4 or not (day_first or int(second) > 12):
            raise UnclearTimestamp("could be more than one date; set date_order to dmy, mdy or ymd")
        order = "dmy" if day_first else "mdy"
    day, month = (first, second) if order == "dmy" else (second, first)
    return date(_year(third), int(month), int(day))


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise UnclearTimestamp(_UNREADABLE)
    year = int(digits)
    if len(digits) == 4:
        return year
    return year + (2000 if year < 69 else 1900)


def _month(word: str) -> int:
    if word.isdigit():
        return int(word)
    # Unpacking raises ValueError unless the word begins exactly one month's name.
    [number] = [at for at, name in enumerate(_MONTHS, 1) if name.startswith(word)]
    return number
