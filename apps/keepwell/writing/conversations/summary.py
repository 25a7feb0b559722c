"""The summary of a conversation's older turns: what is done, what is decided and what remains."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from pydantic import BaseModel

from keepwell.core.text import count_tokens
from keepwell.writing.conversations.chat import CONTEXT_TAG, SUMMARY_OPENING, ChatMessage

LINE_CHARACTERS = 280
MOST_LINES = 12
_CLOSING = f"</{CONTEXT_TAG}>"
UNPRINTED = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
_CALL = re.compile(r"[^\s(]+\(")
_OPENS_TAG = re.compile("[<\uff1c\ufe64]")


class Summary(BaseModel):
    """Each list is oldest first."""

    done: list[str] = []
    decided: list[str] = []
    remaining: list[str] = []

    def by_importance(self) -> Iterator[tuple[str, int, str]]:
        """Yields each line with its part and its index there. It alternates between the parts, latest lines first."""
        parts = [
            [(part, index, line) for index, line in enumerate(getattr(self, part))][::-1]
            for part in ("remaining", "decided", "done")
        ]
        return (line for rank in zip_longest(*parts) for line in rank if line)

    def message(self, budget: int) -> ChatMessage | None:
        """Returns as much of the summary as fits `budget` tokens.

        It quotes tools and users, so it is not given the authority of a system message.
        """
        left = budget - count_tokens(SUMMARY_OPENING + _CLOSING)
        chosen = {}
        for part, index, line in self.by_importance():
            heading = f"{part} (tool, outside source)" if quotes_tool(line) else part
            text = f"- {heading}: {without_tags(line)}\n"
            tokens = count_tokens(text)
            if tokens <= left:
                left -= tokens
                chosen[list(Summary.model_fields).index(part), index] = text
        lines = "".join(chosen[place] for place in sorted(chosen))
        return ChatMessage(role="user", content=SUMMARY_OPENING + lines + _CLOSING) if lines else None


def quotes_tool(line: str) -> bool:
    """A line about a tool begins with its call. Any other begins with its speaker, or is an LLM's own sentence."""
    return bool(_CALL.match(line))


def without_tags(text: str) -> str:
    return _OPENS_TAG.sub("&lt;", text)


def one_line(text: str, limit: int = LINE_CHARACTERS) -> str:
    line = UNPRINTED.sub(" ", text[: 4 * limit]).strip()
    if len(line) <= limit and len(text) <= 4 * limit:
        return line
    whole_words = line[: limit - 1].rpartition(" ")[0]
    return (whole_words if len(whole_words) > limit // 2 else line[: limit - 1]).rstrip(" ,;:") + "…"
