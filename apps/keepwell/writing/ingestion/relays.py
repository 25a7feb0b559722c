"""Keeps what the assistant only repeats from a tool, a document or recalled context from gaining its trust."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from keepwell.core.actor import Origin
from keepwell.language.marking.blocks import own_words
from keepwell.store.passages import terms
from keepwell.writing.conversations.models import Message
from keepwell.writing.conversations.reading import parsed
from keepwell.writing.extraction.facts import Fact
from keepwell.writing.extraction.local.lexicon import FUNCTION_WORDS, MONTHS

MESSAGES_BACK = 50
# A statement is relayed if at least this many of its words, and this share of them, lie in one passage of prose.
FEWEST_BORROWED = 2
BORROWED_SHARE = 0.5
PASSAGE_WORDS = 30
SHORTEST_PROSE = 4  # words; the values of a record are shorter, and reporting those is the assistant's job
STEM_LETTERS = 5
_BREAK = re.compile(r'\\+[nrt]|[\\"{}\[\]|\n]')
_IGNORED = FUNCTION_WORDS | MONTHS | {"assistant", "said"}


@dataclass(frozen=True)
class _Words:
    own: set[str]
    """The words of the user, of the operator's prompt, and of the assistant's calls."""
    passages: dict[str, set[int]]
    """For each word of its prose, the passages that have it."""


class Relays:
    def __init__(self, messages: Sequence[Message]) -> None:
        """`messages` are those that the facts' turns stand for."""
        self._messages = messages
        self._words: dict[int, _Words] = {}

    def with_true_origin(self, fact: Fact) -> Fact:
        if fact.origin != Origin.MODEL:
            return fact
        reply = self._messages[fact.turns[-1]]
        end = bisect_left(self._conversation, reply.position, key=lambda message: message.position)
        earlier = self._conversation[: min(1, end)] + self._conversation[max(0, end - MESSAGES_BACK) : end]
        sources = [self._words_of(message) for message in earlier]
        # The fact may also quote the user's request, which must not count.
        words = set(_stems(fact.text.rpartition('", the assistant said')[2]))
        borrowed = {word for word in words if not any(word in source.own for source in sources)}
        enough = max(FEWEST_BORROWED, BORROWED_SHARE * len(words))
        for source in sources:
            counts = Counter(passage for word in borrowed for passage in source.passages.get(word, ()))
            if max(counts.values(), default=0) >= enough:
                return replace(fact, origin=Origin.EXTERNAL)
        return fact

    @cached_property
    def _conversation(self) -> list[Message]:
        """Returns the conversation's first message, which is usually its prompt, and the latest ones."""
        first = self._messages[0]
        earlier = Message.objects.filter(thread_id=first.thread_id, position__lt=first.position)
        found = {*earlier.order_by("position")[:1], *earlier.order_by("-position")[:MESSAGES_BACK]}
        later = Message.objects.filter(thread_id=first.thread_id, position__gte=first.position)
        found.update(later.filter(position__lte=self._messages[-1].position))
        return sorted(found, key=lambda message: message.position)

    def _words_of(self, message: Message) -> _Words:
        if message.row not in self._words:
            self._words[message.row] = _read(message)
        return self._words[message.row]


def _read(message: Message) -> _Words:
    sent = parsed(message.body)
    if message.origin == Origin.MODEL:
        return _Words(set(_stems(sent.text.removeprefix(sent.spoken))), {})
    own = own_words(sent.spoken) if sent.voices[0].origin == Origin.USER else ""
    # The body still has the recalled context that the message's text leaves out.
    prose = [run for run in _BREAK.split(message.body) if len(terms.query_words(run)) >= SHORTEST_PROSE]
    passages = defaultdict[str, set[int]](set)
    for position, word in enumerate(_stems(" ".join(prose))):
        # Passages overlap by half, so each word is in two.
        half = 2 * position // PASSAGE_WORDS
        passages[word].update((half, half + 1))
    return _Words(set(_stems(own)), passages)


def _stems(text: str) -> list[str]:
    words = terms.query_words(text.lower())
    return [word[:STEM_LETTERS] for word in words if word.isalpha() and _tells(word)]


def _tells(word: str) -> bool:
    return word not in _IGNORED and (len(word) > 2 or not word.isascii())
