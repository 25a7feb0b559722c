"""Chooses the messages that fit a token budget. Nothing here touches the database."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from keepwell.core.errors import Unprocessable
from keepwell.core.text import count_tokens
from keepwell.writing.conversations.chat import ChatMessage
from keepwell.writing.conversations.summary import Summary
from keepwell.writing.conversations.tools import calls_in, results_in

_FRAME_TOKENS = 4
# A picture's cost depends on its size on screen, which its encoded length does not tell.
_MEDIA_TOKENS = 1600
_MEDIA = {"image", "image_url", "input_image", "input_audio", "file", "input_file"}
_PROMPTED = ("name", "content", "refusal", "tool_calls", "tool_call_id", "function_call", "reasoning_content")


@dataclass(frozen=True)
class Window:
    prompt: Sequence[ChatMessage]
    summary: ChatMessage | None
    recent: Sequence[ChatMessage]

    @property
    def messages(self) -> list[ChatMessage]:
        return [*self.prompt, *filter(None, [self.summary]), *self.recent]


def fit(
    prompt: Sequence[ChatMessage], summary: Summary | None, newest_first: Iterable[ChatMessage], budget: int
) -> Window:
    """Fills the budget in order of importance.

    The prompt comes first, then the last turn, then the summary within half of what is left, then earlier turns.
    """
    needed = sum(map(cost, prompt))
    if needed > budget:
        problem = f"is {budget}, but the system message alone needs {needed}"
        raise Unprocessable(f"max_tokens {problem}.", code="system_exceeds_budget", fields={"max_tokens": [problem]})
    left = budget - needed
    recent = _latest(newest_first, left)
    if summary is None:
        return Window(prompt, None, recent)
    last_turn = recent[max(cut_points(recent), default=0) :]
    room = min(left - sum(map(cost, last_turn)), max(left // 2, left - sum(map(cost, recent))))
    block = summary.message(room - _FRAME_TOKENS)
    return Window(prompt, block, _latest(reversed(recent), left - cost(block)) if block else recent)


def cut_points(messages: Sequence[ChatMessage]) -> list[int]:
    """Returns the indexes at which the messages can be cut without separating a call from its result."""
    calls = _answered_calls(messages)
    reach = len(messages)
    found = []
    for index in reversed(range(len(messages))):
        reach = min(reach, index, *(call for call in calls[index] if call is not None))
        if reach == index:
            found.append(index)
    return found[::-1]


def pending_count(messages: Sequence[ChatMessage]) -> int:
    """Returns how many messages at the end belong to calls whose results have not all come."""
    answered: set[str] = set()
    for count, message in enumerate(reversed(messages), 1):
        results = results_in(message)
        answered.update(result.call_id for result in results)
        if calls := calls_in(message):
            return 0 if all(call.id in answered for call in calls) else count
        if not results:
            break
    return 0


def cost(message: ChatMessage) -> int:
    return _FRAME_TOKENS + sum(_tokens(getattr(message, name)) for name in _PROMPTED)


def _latest(newest_first: Iterable[ChatMessage], budget: int) -> list[ChatMessage]:
    fitting = []
    for message in newest_first:
        budget -= cost(message)
        if budget < 0:
            break
        fitting.append(message)
    fitting = _without_lost_calls(fitting[::-1])
    # Providers refuse a result without its call. Such a message is left out, and so is whatever it also answers.
    calls = _answered_calls(fitting)
    mixed = max((index for index, answered in enumerate(calls) if None in answered and len(answered) > 1), default=-1)
    start = next((index for index in cut_points(fitting) if index > mixed), len(fitting))
    return [message for message, answered in zip(fitting[start:], calls[start:], strict=True) if None not in answered]


def _without_lost_calls(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Drops the calls whose result is missing, which providers refuse. The last calls may still await theirs."""
    settled = len(messages) - pending_count(messages)
    answered: set[str] = set()
    kept = []
    for index in reversed(range(len(messages))):
        answered.update(result.call_id for result in results_in(messages[index]))
        if index >= settled or all(call.id in answered for call in calls_in(messages[index])):
            kept.append(messages[index])
    return kept[::-1]


def _answered_calls(messages: Sequence[ChatMessage]) -> list[set[int | None]]:
    """Returns, for each message, the indexes of the calls that it answers, with None for a call that is not here.

    Some models use a call's id again, so a result answers the latest call that has it.
    """
    made: dict[str, int] = {}
    answered = []
    for index, message in enumerate(messages):
        made |= {call.id: index for call in calls_in(message)}
        answered.append({made.get(result.call_id) for result in results_in(message)})
    return answered


def _tokens(value: object) -> int:
    if value is None or isinstance(value, str):
        return count_tokens(value or "")
    if isinstance(value, list):
        return sum(1 + _tokens(item) for item in value)
    if not isinstance(value, dict):
        return count_tokens(json.dumps(value))
    if str(value.get("type")) in _MEDIA:
        return _MEDIA_TOKENS
    return sum(count_tokens(name) + 1 + _tokens(member) for name, member in value.items())
