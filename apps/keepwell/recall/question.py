"""What can be read from a query's words, before anything is looked up."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from keepwell.dates import occurred
from keepwell.memories.relations import name_key

_WORD = re.compile(r"\w+(?:['-]\w+)*")
_LONGEST_NAME = 4
_CUES = {
    "time": r"\b(when|what (?:date|day|year|month|time)|which (?:day|year|month|week)|how long|ago)\b",
    "cause": r"\b(why|because|cause[sd]?|reason|led to|motivat\w+|inspir\w+)\b",
    "present": r"\b(now|current(?:ly)?|latest|these days|still|most recent(?:ly)?)\b",
    "answer": r"\byou(?:r|'ve)? (?:\w+ )?(?:said|told|gave|mentioned|suggested|recommended|provided|wrote|listed)\b"
    r"|\b(?:did you|remind me|(?:previous|last|earlier) (?:chat|conversation)|we (?:discussed|talked))\b",
}
_CUE_PATTERNS = {name: re.compile(pattern) for name, pattern in _CUES.items()}


@dataclass(frozen=True)
class Question:
    text: str
    asked_at: datetime

    @cached_property
    def days(self) -> tuple[date, date] | None:
        return occurred(self.text, self.asked_at, question=True)

    @cached_property
    def cues(self) -> frozenset[str]:
        """What it asks for: a time, a cause, the present state, or an answer that the assistant once gave."""
        lowered = self.text.lower()
        return frozenset(name for name, pattern in _CUE_PATTERNS.items() if pattern.search(lowered))

    @cached_property
    def phrases(self) -> frozenset[str]:
        """Every run of words that could be an entity's name, spelt as names are stored."""
        words = ["user's" if word == "my" else word for word in _WORD.findall(name_key(self.text))]
        runs = {
            " ".join(words[start : start + length])
            for length in range(1, _LONGEST_NAME + 1)
            for start in range(len(words) - length + 1)
        }
        return frozenset(runs | {run.removesuffix("s").removesuffix("'") for run in runs})
