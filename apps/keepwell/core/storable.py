"""Refuses JSON that PostgreSQL cannot hold, naming the field."""

import json
import math
import re
from collections import Counter
from decimal import Decimal

from keepwell.core import limits
from keepwell.core.errors import Invalid, TooLarge

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_PIECE = 2**16


def read_json(text: str | bytes, *, field: str) -> object:
    def members(pairs: list[tuple[str, object]]) -> dict[str, object]:
        found = dict(pairs)
        if len(found) < len(pairs):
            [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise Invalid.field(field, f"gives {name[: limits.ID_CHARACTERS]!r} a second time in one object")
        return found

    require_few_values(text, field=field)
    try:
        value = json.loads(text, object_pairs_hook=members)
    except ValueError as error:
        raise Invalid.field(field, f"is not valid JSON ({error})") from None
    except RecursionError:
        raise Invalid.field(field, f"is nested more than {limits.JSON_DEPTH} levels deep") from None
    require_storable(value, () if field == "body" else (field,))
    return value


def require_few_values(text: str | bytes, *, field: str, most: int = limits.JSON_VALUES) -> None:
    """Counts the values before parsing, since a parsed list of `{}` takes twenty times the memory of its text."""
    if len(text) <= most:
        return
    if isinstance(text, bytes) and not (encoding := json.detect_encoding(text)).startswith("utf-8"):
        text = text.decode(encoding, "replace")
    data = text.encode(errors="replace") if isinstance(text, str) else text
    data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    commas = 0
    openings = 0
    quotes = 0
    for start in range(0, len(data), _PIECE):
        parts = data[start : start + _PIECE].split(b'"')
        outside = b"".join(parts[quotes % 2 :: 2])
        quotes += len(parts) - 1
        commas += outside.count(b",")
        openings += outside.count(b"[") + outside.count(b"{")
        if max(commas, openings - 1) > most:
            raise _too_many(field, most)


def require_storable(value: object, path: tuple[str | int, ...] = (), *, room: int = limits.JSON_VALUES) -> int:
    """`room` is how many more values there may be. Returns what is left of it."""
    if isinstance(value, str):
        if found := UNSTORABLE.search(value):
            what = "the character U+0000" if found[0] == "\x00" else f"a lone surrogate, U+{ord(found[0]):04X}"
            raise _refusal(path, f"contains {what}, which cannot be stored")
    elif isinstance(value, float) and not math.isfinite(value):
        raise _refusal(path, "must be a finite number")
    elif isinstance(value, dict | list):
        if len(path) >= limits.JSON_DEPTH:
            raise _refusal(path[:1], f"is nested more than {limits.JSON_DEPTH} levels deep")
        if isinstance(value, dict) and len(value) > limits.JSON_MEMBERS:
            raise _refusal(path, f"has {len(value):,} members; the limit is {limits.JSON_MEMBERS:,}")
        if (room := room - len(value)) < 0:
            raise _too_many("body", limits.JSON_VALUES)
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            require_storable(name, path)
            room = require_storable(member, (*path, name), room=room)
    return room


def as_stored(value: object) -> object:
    """Returns the JSON as PostgreSQL gives it back: 1e20 as an integer, and zero without a sign."""

    def number(written: str) -> int | float:
        return int(Decimal(written)) if "e+" in written else float(written) or 0.0

    return json.loads(json.dumps(value), parse_float=number)


def size_of(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def require_small(value: object, *, field: str) -> None:
    limits.require_within(size_of(value), limits.METADATA_BYTES, field=field, unit="bytes")


def _too_many(field: str, most: int) -> Invalid:
    return TooLarge.field(field, f"holds too many JSON values; the limit is {most:,}")


def _refusal(path: tuple[str | int, ...], problem: str) -> Invalid:
    return Invalid.field(".".join(map(str, path))[: limits.ID_CHARACTERS] or "body", problem)
