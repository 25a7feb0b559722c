"""The tool calls and results in a message, whichever provider shaped it."""

import json
from dataclasses import dataclass

from keepwell.writing.conversations.chat import ChatMessage, function_of, is_result, text_of_content

# OpenAI's older function calls carry no id.
_FUNCTION = "function_call"


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: object


@dataclass(frozen=True)
class Result:
    call_id: str
    text: str
    flagged: bool = False
    """True if the sender marked it as an error."""


def calls_in(message: ChatMessage) -> list[Call]:
    listed = [(call.get("id"), function_of(call)) for call in message.tool_calls or []]
    listed += [(part.get("id"), part) for part in message.parts if str(part.get("type")).endswith("tool_use")]
    if message.function_call:
        listed.append((_FUNCTION, message.function_call))
    return [_call(str(id_ or ""), call if isinstance(call, dict) else {}) for id_, call in listed]


def results_in(message: ChatMessage) -> list[Result]:
    results = [
        Result(str(part.get("tool_use_id") or ""), text_of_content(part.get("content")), part.get("is_error") is True)
        for part in message.parts
        if is_result(part)
    ]
    if not results and message.role in ("tool", "function"):
        call_id = _FUNCTION if message.role == "function" else message.tool_call_id or ""
        return [Result(call_id, message.spoken)]
    return results


def decoded(value: object) -> object:
    """Parses a string that holds JSON, as arguments and results often do. Any other value is returned as it is."""
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") else value
    except (ValueError, RecursionError):
        return value


def _call(id_: str, call: dict[str, object]) -> Call:
    return Call(id_, str(call.get("name", "tool")), call.get("arguments", call.get("input", "")))
