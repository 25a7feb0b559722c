"""Analyses a query's text before anything is looked up: its dates, its cues and the names that it may hold."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from keepwell.language.dates import occurred
from keepwell.recall.search.corpus import name_hash
from keepwell.store.memories.relations import USER, name_key

_WORD = re.compile(r"\w+(?:['-]\w+)*")
_CAPITALISED = re.compile(r"\b([^\W\da-z_]\w+)(['’]s\b)?")
_SELF = {"i": USER, "me": USER, "my": f"{USER}'s"}
_MAX_NAME_WORDS = 4
_CUES = {
    "time": r"\b(when|what (?:date|day|year|month|time)|which (?:day|year|month|week)|how long|ago)\b",
    "cause": r"\b(why|because|cause[sd]?|reason|led to|motivat\w+|inspir\w+)\b",
    "several": r"\b(?:what|which)(?: \w+){0,3} \w+s (?:has|have|does|do|did|are)\b"
    r"|\b(?:how many|has|have|are|total|all)\b",
    "place": r"\b(where|cit(?:y|ies)|countr(?:y|ies)|towns?|places?|states?|locations?)\b",
    "person": r"\b(who|whom|whose|people|names?)\b",
    "activity": r"\b(activit(?:y|ies)|hobb(?:y|ies)|sports?|pastimes?|do (?:to|for|in|with))\b",
    "animal": r"\b(pets?|animals?)\b",
    "organisation": r"\b(compan(?:y|ies)|employers?|schools?|universit(?:y|ies)|organi[sz]ations?)\b",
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
        """The first and last day that the query asks about, if it names a time."""
        return occurred(self.text, self.asked_at, question=True)

    @cached_property
    def cues(self) -> frozenset[str]:
        """What the query asks for: a time, a cause, a list, a type of entity, the present, or an earlier answer."""
        lowered = self.text.lower()
        return frozenset(name for name, pattern in _CUE_PATTERNS.items() if pattern.search(lowered))

    @cached_property
    def phrases(self) -> frozenset[str]:
        """Every sequence of words that could be an entity's name, spelt as names are stored."""
        words = [_SELF.get(word, word) for word in _WORD.findall(name_key(self.text))]
        phrases = {
            " ".join(words[start : start + length])
            for length in range(1, _MAX_NAME_WORDS + 1)
            for start in range(len(words) - length + 1)
        }
        return frozenset(phrases | {run.removesuffix("s").removesuffix("'") for run in phrases})

    def in_first_person(self, speakers: Collection[int]) -> str:
        """Returns the query with "I" in place of the name of a speaker.

        Everything that Ana said is labelled with her name, so in "What does Ana cook?" the name matches it all, and
        most of all her greetings. Who spoke is a feature of its own.
        """

        def pronoun(word: re.Match[str]) -> str:
            if name_hash(name_key(word[1])) not in speakers:
                return word[0]
            return "my" if word[2] else "I"

        return _CAPITALISED.sub(pronoun, self.text) if speakers else self.text
