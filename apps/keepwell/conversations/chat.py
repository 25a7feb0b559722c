"""Chat messages as OpenAI and Anthropic shape them, and the text that they hold."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from keepwell.core import limits
from keepwell.core.actor import Origin
from keepwell.core.shapes import Flag, Instant, JsonObject, Name, Scoped, Shape
from keepwell.core.storable import require_small
from keepwell.policy.redaction.labels import Label

# Marks what we recalled. When that comes back inside a message, it is neither evidence nor anyone's word.
CONTEXT_TAG = "keepwell_context"
_RECALLED = re.compile(rf"<{CONTEXT_TAG}\b.*?(?:</{CONTEXT_TAG}>|\Z)\s*", re.DOTALL)
_TEXT_PARTS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}


class ChatMessage(Shape):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[JsonObject | str] | None = None
    id: Name | None = None
    """Yours, unique within the conversation. Sources cite it."""
    name: Label | None = None
    """The speaker."""
    timestamp: Instant | None = None
    metadata: JsonObject | None = None
    tool_calls: list[JsonObject] | None = None
    tool_call_id: str | None = None
    function_call: JsonObject | None = None
    refusal: str | None = None
    # What the providers' SDKs add to a reply, so that one can be passed on as it came. Kept, but not read.
    annotations: Any = None
    audio: Any = None
    container: Any = None
    model: Any = None
    reasoning: Any = None
    reasoning_content: Any = None
    status: Any = None
    stop_details: Any = None
    stop_reason: Any = None
    stop_sequence: Any = None
    type: Literal["message"] | None = None
    usage: Any = None

    @property
    def spoken(self) -> str:
        """What the speaker wrote, without tools' calls and results."""
        return _lines([_written(self.content), self.refusal or ""])

    @property
    def text(self) -> str:
        calls = [call.get("function", call) for call in self.tool_calls or []] + [self.function_call]
        return _lines([self.spoken, *map(_tool_part, self._parts), *(_call(call) for call in calls if call)])

    @property
    def origin(self) -> Origin:
        only_results = not self.spoken and any(map(_is_result, self._parts))
        if self.role in ("tool", "function") or only_results:
            return Origin.EXTERNAL
        return Origin.MODEL if self.role == "assistant" else Origin.USER

    @property
    def _parts(self) -> list[JsonObject]:
        return [part for part in self.content if isinstance(part, dict)] if isinstance(self.content, list) else []


class NewMessages(Scoped):
    messages: Annotated[list[ChatMessage], Field(min_length=1)]
    conversation_id: Name | None = None
    """Yours, unique within the scope. A new one is made unless given."""
    timestamp: Instant | None = None
    """For those messages that have none of their own. Now, unless given."""
    infer: Flag = True
    """Whether to extract memories."""
    namespace: Label | None = None
    metadata: JsonObject | None = None

    @model_validator(mode="before")
    @classmethod
    def _not_too_many(cls, data: object) -> object:
        if isinstance(data, dict) and isinstance(data.get("messages"), list):
            limits.require_within(len(data["messages"]), limits.MESSAGES, field="messages", unit="messages")
        return data

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        require_small(self.metadata, field="metadata")
        sizes = [len(message.text) for message in self.messages]
        for position, (message, size) in enumerate(zip(self.messages, sizes, strict=True)):
            limits.require_within(size, limits.MESSAGE_CHARACTERS, field=f"messages.{position}", unit="characters")
            require_small(message.metadata, field=f"messages.{position}.metadata")
        limits.require_within(sum(sizes), limits.CONVERSATION_CHARACTERS, field="messages", unit="characters")
        return self


def _written(content: object) -> str:
    if isinstance(content, list):
        return _lines([_written(part) for part in content])
    if isinstance(content, dict):
        return _written(content.get(_TEXT_PARTS.get(str(content.get("type", "text")), "")))
    return _RECALLED.sub("", content) if isinstance(content, str) else ""


def _is_result(part: JsonObject) -> bool:
    return str(part.get("type")).endswith("tool_result")


def _tool_part(part: JsonObject) -> str:
    if _is_result(part):
        return _written(part.get("content"))
    return _call(part) if str(part.get("type")).endswith("tool_use") else ""


def _call(call: object) -> str:
    if not isinstance(call, dict):
        return ""
    arguments = call.get("arguments", call.get("input", ""))
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return f"{call.get('name', 'tool')}({written})"


def _lines(texts: list[str]) -> str:
    return "\n".join(text for text in texts if text)
