"""Refuses JSON that PostgreSQL cannot hold, naming the field."""

import json
import math
import re
from collections import Counter
from decimal import Decimal

from keepwell.core import limits
from keepwell.core.errors import Invalid, TooLarge

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def read_json(text: str | bytes, *, field: str) -> object:
    def members(pairs: list[tuple[str, object]]) -> dict[str, object]:
        found = dict(pairs)
        if len(found) < len(pairs):
            [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise Invalid.field(field, f"gives {name[: limits.ID_CHARACTERS]!r} a second time in one object")
        return found

    try:
        value = json.loads(text, object_pairs_hook=members)
    except ValueError as error:
        raise Invalid.field(field, f"is not valid JSON ({error})") from None
    except RecursionError:
        raise Invalid.field(field, f"is nested more than {limits.JSON_DEPTH} levels deep") from None
    require_storable(value, () if field == "body" else (field,))
    return value


def require_storable(value: object, path: tuple[str | int, ...] = (), *, room: int = limits.JSON_VALUES) -> int:
    """`room` is how many more values there may be. Returns what is left of it."""
    if isinstance(value, str):
        if found := _UNSTORABLE.search(value):
            what = "the character U+0000" if found[0] == "\x00" else f"a lone surrogate, U+{ord(found[0]):04X}"
            raise _refusal(path, f"contains {what}, which cannot be stored")
    elif isinstance(value, float) and not math.isfinite(value):
        raise _refusal(path, "must be a finite number")
    elif isinstance(value, dict | list):
        if len(path) >= limits.JSON_DEPTH:
            raise _refusal(path[:1], f"is nested more than {limits.JSON_DEPTH} levels deep")
        if (room := room - len(value)) < 0:
            raise TooLarge.field("body", f"holds too many JSON values; the limit is {limits.JSON_VALUES:,}")
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            require_storable(name, path)
            room = require_storable(member, (*path, name), room=room)
    return room


def as_stored(value: object) -> object:
    """JSON as PostgreSQL gives it back: 1e20 as an integer, and zero without a sign."""

    def number(written: str) -> int | float:
        return int(Decimal(written)) if "e+" in written else float(written) or 0.0

    return json.loads(json.dumps(value), parse_float=number)


def size_of(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def require_small(value: object, *, field: str) -> None:
    limits.require_within(size_of(value), limits.METADATA_BYTES, field=field, unit="bytes")


def _refusal(path: tuple[str | int, ...], problem: str) -> Invalid:
    return Invalid.field(".".join(map(str, path))[: limits.ID_CHARACTERS] or "body", problem)
