"""Rewrites the strings and integers of JSON held in a string, and keeps every other byte of it."""

import json
import re
from collections.abc import Callable

_OPENS = re.compile(r'[ \t\r\n]*+[{\["]')
_TOKEN = re.compile(r'(?P<string>"(?>(?:[^"\\]++|\\.)*)")(?P<colon>\s*+:)?|(?P<number>-?\d[\d.eE+-]*+)|[\[\]{}]')
_ADDRESS_MEMBERS = {
    spelling for name in ("street", "city", "district", "locality") for spelling in (name, name.title())
}
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def holds_json(text: str) -> bool:
    if not _OPENS.match(text):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


class Keys:
    """Keeps an object's members apart when redaction gives several the same key."""

    def __init__(self) -> None:
        self._used: set[object] = set()
        self._last = 1

    def describe_an_address(self) -> bool:
        return not self._used.isdisjoint(_ADDRESS_MEMBERS)

    def distinct(self, original: str, redacted: str) -> str:
        key = redacted
        while key in self._used and (redacted != original or "[REDACTED:" in original):
            self._last += 1
            key = f"{redacted} ({self._last})"
        self._used.add(key)
        return key


def rewrite_json(text: str, rewrite: Callable[[str, str], str]) -> str:
    """Returns the JSON with each string and integer passed through `rewrite`, which also gets its member's name.

    Loading and dumping the JSON would lose its spacing and its repeated keys.
    """
    # For each open array or object: the name its values go by, and its keys so far.
    names = [""]
    keys = [Keys()]

    def replace(token: re.Match[str]) -> str:
        written = token[0]
        if written in "[{":
            names.append(names[-1])
            keys.append(Keys())
        elif written in "]}":
            names.pop()
            keys.pop()
        elif token["string"] or written.isdigit():
            value = json.loads(token["string"]) if token["string"] else written
            if token["colon"]:
                names[-1] = member_name(value, names[-2], keys[-1])
                changed = keys[-1].distinct(value, rewrite(value, ""))
            else:
                changed = rewrite(value, names[-1])
            if changed != value:
                return json.dumps(changed, ensure_ascii=bool(_SURROGATE.search(changed))) + (token["colon"] or "")
        return written

    return _TOKEN.sub(replace, text)


def member_name(key: str, parent: str, earlier: Keys) -> str:
    """Returns the name to judge a member's value by. In {"password": {"value": ...}} that is the outer name."""
    if key.lower() == "pin" and (parent.lower().endswith("address") or earlier.describe_an_address()):
        return "pincode"
    return parent if key in ("value", "old", "new", "current") else key
