"""Refuses JSON that PostgreSQL cannot hold, naming the field."""

import json
import math
import re

from keepwell.core import limits
from keepwell.core.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def read_json(text: str | bytes, *, field: str) -> object:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise Invalid.field(field, f"is not valid JSON ({error})") from None
    except RecursionError:
        raise Invalid.field(field, f"is nested more than {limits.JSON_DEPTH} levels deep") from None
    require_storable(value, () if field == "body" else (field,))
    return value


def require_storable(value: object, path: tuple[str | int, ...] = ()) -> None:
    if isinstance(value, str):
        if found := _UNSTORABLE.search(value):
            what = "the character U+0000" if found[0] == "\x00" else f"a lone surrogate, U+{ord(found[0]):04X}"
            raise _refusal(path, f"contains {what}, which cannot be stored")
    elif isinstance(value, float) and not math.isfinite(value):
        raise _refusal(path, "must be a finite number")
    elif isinstance(value, dict | list):
        if len(path) >= limits.JSON_DEPTH:
            raise _refusal(path[:1], f"is nested more than {limits.JSON_DEPTH} levels deep")
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            require_storable(name, path)
            require_storable(member, (*path, name))


def require_small(value: object, *, field: str) -> None:
    size = len(json.dumps(value, ensure_ascii=False).encode())
    limits.require_within(size, limits.METADATA_BYTES, field=field, unit="bytes")


def _refusal(path: tuple[str | int, ...], problem: str) -> Invalid:
    return Invalid.field(".".join(map(str, path))[: limits.ID_CHARACTERS] or "body", problem)
