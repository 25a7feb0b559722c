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
_CONTENT_FIELDS = ("content", "tool_calls", "function_call", "refusal")
_FORWARDED_FIELDS = (*_CONTENT_FIELDS, "name", "tool_call_id", "metadata")
_TIME_FIELDS = ("timestamp", "created_at")
_ID_FIELDS = ("conversation_id", "id")
_NEXT_VALUE = re.compile(r"\S")
# A smaller number is more likely 20240102, or an offset in a recording, than a moment before 1973.
_SECONDS_FROM = 1e8
# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 1e11


@dataclass
class Chat:
    name: str
    """This is the file's own id for the conversation, or else its position in the file."""
    messages: list[Object]
    """Each has an id, so that the server knows it when it comes again."""
    user_id: str | None


@dataclass
class Transcript:
    chats: list[Chat] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)
    """The names of fields that are not sent."""


def read(text: str) -> Transcript | None:
    """Returns None for JSON that has no chat message in it."""
    items = list(_items(text))
    wrapped = [isinstance(item, dict) and isinstance(item.get("messages"), list) for _, item in items]
    lists = [item["messages"] if wraps else [item] for (_, item), wraps in zip(items, wrapped, strict=True)]
    if not any(_is_message(one) for listed in lists for one in listed):
        return None
    transcript = Transcript()
    groups = dict[str, list[tuple[str, object]]]()
    for number, ((where, item), wraps) in enumerate(zip(items, wrapped, strict=True), 1):
        conversation = item if isinstance(item, dict) else {}
        if wraps:
            transcript.ignored |= conversation.keys() - {"messages", "user_id", "metadata", *_ID_FIELDS, *_TIME_FIELDS}
            name = _first(conversation, _ID_FIELDS, number)
            located = [
                (f"{where}, message {position}", one) for position, one in enumerate(conversation["messages"], 1)
            ]
        else:
            name = _first(conversation, ["conversation_id"], 1)
            conversation = {}
            located = [(where, item)]
        groups.setdefault(str(name), []).extend((at, _with_inherited_fields(one, conversation)) for at, one in located)
    transcript.chats = [_chat(name, located, transcript.ignored) for name, located in groups.items() if located]
    return transcript


def _items(text: str) -> Iterator[tuple[str, Any]]:
    """Yields each message or conversation with its location. A bare list of messages counts as a conversation."""
    values = list(_values(text))
    only = values[0][1] if len(values) == 1 else None
    if isinstance(only, dict | list):
        listed = only.get("conversations", only) if isinstance(only, dict) else only
        if isinstance(listed, list):
            user_id = only.get("user_id") if isinstance(only, dict) else None
            values = [(f"item {number}", _with_default_user(item, user_id)) for number, item in enumerate(listed, 1)]
    for where, value in values:
        yield where, {"messages": value} if isinstance(value, list) else value


def _with_default_user(item: object, user_id: object) -> object:
    """Gives a conversation that names no user the `user_id` of the object around its list."""
    item = {"messages": item} if isinstance(item, list) else item
    return item | {"user_id": _first(item, ["user_id"], user_id)} if isinstance(item, dict) else item


def _values(text: str) -> Iterator[tuple[str, object]]:
    """Yields each top-level value with its line, which reads JSON and JSON Lines alike."""
    decoder = json.JSONDecoder(strict=False)
    line = 1
    start = 0
    end = 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise Invalid(f"It is not JSON at line {error.lineno}, column {error.colno} ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise Invalid(f"The JSON that begins on line {line} is nested too deeply, or has a huge number.") from None
        yield f"line {line}", value


def _is_message(item: object) -> bool:
    return isinstance(item, dict) and _role(item) is not None and not item.keys().isdisjoint(_CONTENT_FIELDS)


def _role(message: Object) -> str | None:
    return _ROLES.get(str(message.get("role")).strip().lower())


def _first(fields: Object, names: Sequence[str], otherwise: object = None) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), otherwise)


def _with_inherited_fields(message: object, conversation: Object) -> object:
    if not isinstance(message, dict):
        return message
    inherited = {"timestamp": _TIME_FIELDS, "user_id": ["user_id"], "metadata": ["metadata"]}
    return message | {key: _first(message, names, _first(conversation, names)) for key, names in inherited.items()}


def _chat(name: str, located: list[tuple[str, Any]], ignored: set[str]) -> Chat:
    messages = [_message(where, fields) for where, fields in located]
    ids = [str(_first(fields, ["id"], "")) for _, fields in located]
    if len(set(ids)) < len(ids) or not all(0 < len(one) <= ID_CHARACTERS for one in ids):
        ids = [str(position) for position in range(1, len(ids) + 1)]
    users = {str(fields["user_id"]) for _, fields in located if fields["user_id"] is not None}
    if len(users) > 1:
        raise Invalid(f"The conversation at {located[0][0]} names several values of user_id; give each user a file.")
    for _, fields in located:
        ignored |= fields.keys() - {"role", "user_id", *_FORWARDED_FIELDS, *_ID_FIELDS, *_TIME_FIELDS}
    return Chat(name, [one | {"id": id_} for one, id_ in zip(messages, ids, strict=True)], min(users, default=None))


def _message(where: str, fields: Any) -> Object:
    if not _is_message(fields):
        raise Invalid(f"At {where}: a message needs `content`, and a `role` out of {', '.join(_ROLES)}.")
    message = {name: fields[name] for name in _FORWARDED_FIELDS if fields.get(name) not in (None, "")}
    message["role"] = _role(fields)
    if fields["timestamp"] is not None:
        message["timestamp"] = _time(where, fields["timestamp"])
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
