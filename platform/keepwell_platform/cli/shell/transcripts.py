"""Reads chat transcripts from JSON and JSON Lines, into messages that the API takes."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from keepwell.core.errors import Invalid
from keepwell.core.limits import ID_CHARACTERS
from keepwell.core.times import parse_instant

Object = dict[str, Any]

_ROLES = {role: role for role in ("system", "developer", "user", "assistant", "tool", "function")}
_ROLES |= {"human": "user", "ai": "assistant"}
_CONTENT = ("content", "tool_calls", "function_call", "refusal")
_PASSED_ON = (*_CONTENT, "name", "tool_call_id", "metadata")
_TIMES = ("timestamp", "created_at")
_NAMES = ("conversation_id", "id")
_NEXT_VALUE = re.compile(r"\S")
# A smaller number is more likely 20240102, or a place in a recording, than a moment before 1973.
_SECONDS_FROM = 1e8
# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 1e11


@dataclass
class Chat:
    name: str
    """The file's own id for it, or else its place in the file."""
    messages: list[Object]
    """Each has an id, so that the server knows it when it comes again."""
    user_id: str | None


@dataclass
class Transcript:
    chats: list[Chat] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)
    """The names of fields that are not sent."""


def read(text: str) -> Transcript | None:
    """None for JSON that has no chat message in it."""
    items = list(_items(text))
    wrapped = [isinstance(item, dict) and isinstance(item.get("messages"), list) for _, item in items]
    lists = [item["messages"] if wraps else [item] for (_, item), wraps in zip(items, wrapped, strict=True)]
    if not any(_is_message(one) for listed in lists for one in listed):
        return None
    transcript = Transcript()
    groups = dict[str, list[tuple[str, object]]]()
    for number, ((where, item), wraps) in enumerate(zip(items, wrapped, strict=True), 1):
        about = item if isinstance(item, dict) else {}
        if wraps:
            transcript.ignored |= about.keys() - {"messages", "user_id", "metadata", *_NAMES, *_TIMES}
            name = _first(about, _NAMES, number)
            placed = [(f"{where}, message {place}", one) for place, one in enumerate(about["messages"], 1)]
        else:
            name = _first(about, ["conversation_id"], 1)
            about = {}
            placed = [(where, item)]
        groups.setdefault(str(name), []).extend((at, _inheriting(one, about)) for at, one in placed)
    transcript.chats = [_chat(name, placed, transcript.ignored) for name, placed in groups.items() if placed]
    return transcript


def _items(text: str) -> Iterator[tuple[str, Any]]:
    """Each message or conversation, and where it is. A bare list of messages among others is a conversation."""
    values = list(_values(text))
    if len(values) == 1 and isinstance(only := values[0][1], dict | list):
        listed = only.get("conversations", only) if isinstance(only, dict) else only
        if isinstance(listed, list):
            user_id = only.get("user_id") if isinstance(only, dict) else None
            values = [(f"item {number}", _of_user(item, user_id)) for number, item in enumerate(listed, 1)]
    for where, value in values:
        yield where, {"messages": value} if isinstance(value, list) else value


def _of_user(item: object, user_id: object) -> object:
    """The user that stands beside a list of conversations owns those that name none."""
    item = {"messages": item} if isinstance(item, list) else item
    return item | {"user_id": _first(item, ["user_id"], user_id)} if isinstance(item, dict) else item


def _values(text: str) -> Iterator[tuple[str, object]]:
    """One loop reads JSON and JSON Lines, whatever the file is called."""
    decoder = json.JSONDecoder(strict=False)
    line = 1
    start = 0
    end = 0
    while found := _NEXT_VALUE.search(text, end):
        line = line + text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise Invalid(f"It is not JSON at line {error.lineno}, column {error.colno} ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise Invalid(f"The JSON that begins on line {line} is nested too deeply, or has a huge number.") from None
        yield f"line {line}", value


def _is_message(item: object) -> bool:
    return isinstance(item, dict) and _role(item) is not None and not item.keys().isdisjoint(_CONTENT)


def _role(message: Object) -> str | None:
    return _ROLES.get(str(message.get("role")).strip().lower())


def _first(given: Object, names: Sequence[str], otherwise: object = None) -> Any:
    return next((given[name] for name in names if given.get(name) not in (None, "")), otherwise)


def _inheriting(message: object, conversation: Object) -> object:
    if not isinstance(message, dict):
        return message
    inherited = {"timestamp": _TIMES, "user_id": ["user_id"], "metadata": ["metadata"]}
    return message | {key: _first(message, names, _first(conversation, names)) for key, names in inherited.items()}


def _chat(name: str, placed: list[tuple[str, Any]], ignored: set[str]) -> Chat:
    messages = [_message(where, given) for where, given in placed]
    ids = [str(_first(given, ["id"], "")) for _, given in placed]
    if len(set(ids)) < len(ids) or not all(0 < len(one) <= ID_CHARACTERS for one in ids):
        ids = [str(place) for place in range(1, len(ids) + 1)]
    users = {str(given["user_id"]) for _, given in placed if given["user_id"] is not None}
    if len(users) > 1:
        raise Invalid(f"The conversation at {placed[0][0]} names several values of user_id; give each user a file.")
    ignored.update(*(given.keys() - {"role", "user_id", *_PASSED_ON, *_NAMES, *_TIMES} for _, given in placed))
    return Chat(name, [one | {"id": id_} for one, id_ in zip(messages, ids, strict=True)], min(users, default=None))


def _message(where: str, given: Any) -> Object:
    if not _is_message(given):
        raise Invalid(f"At {where}: a message needs `content`, and a `role` out of {', '.join(_ROLES)}.")
    message = {name: given[name] for name in _PASSED_ON if given.get(name) not in (None, "")} | {"role": _role(given)}
    if given["timestamp"] is not None:
        message["timestamp"] = _time(where, given["timestamp"])
    return message


def _time(where: str, value: Any) -> str:
    try:
        if isinstance(value, int | float) and value >= _SECONDS_FROM:
            return datetime.fromtimestamp(value / 1000 if value > _MILLISECONDS_FROM else value, UTC).isoformat()
        return parse_instant(value).isoformat()
    except (ValueError, OverflowError, OSError):
        raise Invalid(
            f"At {where}: the time {str(value)[:40]!r} is neither ISO 8601 (2025-03-10T14:00:00Z) nor Unix time."
        ) from None
