"""Has the model mark a conversation, and separates the user's requests about memory from their statements.

Both extractors start from this reading, so no LLM sees what is private or decides what is forgotten.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from keepwell.core.text import word_set
from keepwell.language.marking import routing
from keepwell.language.marking.blocks import blanked, is_quoted, start_of_pasted_text
from keepwell.language.marking.framing import Message
from keepwell.language.marking.marks import SORTS, Mark
from keepwell.store.passages import terms
from keepwell.store.redaction.private import PRIVATE_MARKER, PRIVATE_TAG
from keepwell.writing.extraction.facts import Rejection, Turn
from keepwell.writing.extraction.local import sentences
from keepwell.writing.extraction.local.lexicon import FUNCTION_WORDS

MOST_FORGETS = 50  # in one message
GAME_TURNS = 6
"""The model sees only the message before, so a role-play is taken to last for so many turns, unless it is ended."""
# A private mark of so few words is only the request, so what is private must be the statement beside it.
_BARE_REQUEST_WORDS = 5
_NO_SUBJECT = FUNCTION_WORDS | word_set("user said say told tell know mentioned stuff thing things bit part one ever")
_NOT_THE_USERS = Rejection(
    "A request to forget.", "It may not be the user's own: it is quoted, far into a long message, or someone else's."
)
_GAME_STARTS = re.compile(r"\b(?:let'?s|can we) (?:do a |start a )?role-?\s?play|\bstay in character", re.I)
_GAME_ENDS = re.compile(r"\b(?:out of character|ooc|in real life|(?:stop|end|enough)(?: \w+)? role-?\s?play)", re.I)


@dataclass(frozen=True)
class Forget:
    """A user's request that what they said about a subject be forgotten."""

    turn: int
    subject: str
    ends_turn: bool
    """Whether its own turn states nothing after it, so that it may be about what that turn states."""


@dataclass
class Reading:
    turns: list[Turn]
    """They have the marks of their statements, and lack their private words."""
    private: set[int] = field(default_factory=set)
    """The indexes of the turns that are to stay out of search."""
    forgets: list[Forget] = field(default_factory=list)
    takes_back: list[int] = field(default_factory=list)
    """The indexes of the turns in which a user asks that their previous message not be remembered."""
    rejected: list[Rejection] = field(default_factory=list)

    def withdraw(self, indexes: Iterable[int]) -> None:
        """Makes these turns wholly private."""
        for index in indexes:
            self.turns[index] = replace(self.turns[index], text="", marks=())
            self.private.add(index)


def read(turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Reading:
    reading = Reading(_marked(turns, checkpoint))
    by_proxy = set()
    for index, turn in enumerate(reading.turns):
        if turn.role != "user":
            continue
        if turn.by_proxy or any(mark.sort == "proxy" for mark in turn.marks):
            by_proxy.add(turn.speaker)
        reading.turns[index] = replace(turn, by_proxy=turn.speaker in by_proxy)
        if turn.fresh:
            _note_requests(reading, index)
        _remove_private_words(reading, index)
    _withdraw_replies(reading)
    return reading


def read_tags(turns: Sequence[Turn]) -> Reading:
    """Finds what `<private>` tags alone make private, which needs no model."""
    reading = Reading(list(turns))
    for index, turn in enumerate(turns):
        if turn.role == "user":
            _remove_private_words(reading, index)
    _withdraw_replies(reading)
    return reading


def subject_words(subject: str) -> list[str]:
    """Returns the words that a memory about this subject would have."""
    return [word for word in terms.query_words(subject) if word.lower() not in _NO_SUBJECT and word != "s"]


def _marked(turns: Sequence[Turn], checkpoint: Callable[[], None]) -> list[Turn]:
    chosen = [index for index, turn in enumerate(turns) if (turn.fresh or turn.unread) and turn.role in SORTS]
    among_friends = _is_among_friends(turns)
    messages = [
        Message("friend" if among_friends else turns[at].role, turns[at].text, turns[at - 1].text if at else "")
        for at in chosen
    ]
    played = _played(turns)
    marked = list(turns)
    for index, found in zip(chosen, routing.mark(messages, checkpoint=checkpoint), strict=True):
        own_end = 0 if index in played else start_of_pasted_text(turns[index].text)
        marks = tuple(mark for mark in found.marks if mark.start < own_end or mark.sort in ("private", "forget"))
        marked[index] = replace(turns[index], marks=marks, foreign=found.foreign)
    return marked


def _is_among_friends(turns: Sequence[Turn]) -> bool:
    """Tells whether several named people are talking to each other, with no assistant."""
    return len({turn.speaker for turn in turns} - {""}) > 1 and all(turn.role == "user" for turn in turns)


def _played(turns: Sequence[Turn]) -> set[int]:
    """Returns the indexes of the turns that follow the start of a role-play."""
    played: set[int] = set()
    for index, turn in enumerate(turns):
        if turn.role == "user" and _GAME_ENDS.search(turn.text):
            played.difference_update(range(index, index + GAME_TURNS))
        elif turn.role == "user" and _GAME_STARTS.search(turn.text):
            played.update(range(index + 1, index + 1 + GAME_TURNS))
    return played


def _note_requests(reading: Reading, index: int) -> None:
    """Notes the requests to forget a subject or the message before. They delete, so they must be the user's own."""
    turn = reading.turns[index]
    requests = [mark for mark in turn.marks if mark.sort == "forget" or _takes_back(turn, mark)]
    own = [
        mark for mark in requests[:MOST_FORGETS] if not (turn.by_proxy or is_quoted(turn.text, mark.start, mark.end))
    ]
    if len(own) < len(requests):
        reading.rejected.append(_NOT_THE_USERS)
    for mark in own:
        reading.private.add(index)
        subject = turn.text[mark.start : mark.end]
        if mark.sort == "private" or (mark.needs == "?" and not subject_words(subject)):
            reading.takes_back.append(index)
            continue
        if mark.needs == "+" and not subject_words(subject):
            # In "I once told you I hate Go. Please strike it", the subject is the sentence before.
            subject = sentences.split(turn.text[: mark.start])[-2:][0] if turn.text[: mark.start].strip() else ""
            reading.withdraw([index])
        ends_turn = all(later.sort == "forget" for later in turn.marks if later.start > mark.start)
        reading.forgets.append(Forget(index, subject, ends_turn))


def _takes_back(turn: Turn, mark: Mark) -> bool:
    return mark.sort == "private" and mark.needs == "?" and mark == turn.marks[0]


def _remove_private_words(reading: Reading, index: int) -> None:
    turn = reading.turns[index]
    secrets = [mark for mark in turn.marks if mark.sort == "private"]
    if any(mark.needs or len(turn.text[mark.start : mark.end].split()) <= _BARE_REQUEST_WORDS for mark in secrets):
        reading.withdraw([index])
        return
    if unclosed := next((tag for tag in PRIVATE_TAG.finditer(turn.text) if not tag[1]), None):
        secrets.append(Mark(unclosed.start(), len(turn.text), "private", ""))
    if secrets:
        reading.private.add(index)
        # A statement that leans on earlier words may go on about the secret.
        secrets += [mark for mark in turn.marks if mark.needs == "+" and mark.start > secrets[0].start]
    elif turn.private and turn.fresh and index not in reading.private:
        reading.withdraw([index])  # a later message has taken it back
        return
    spans = [(mark.start, mark.end) for mark in turn.marks if mark.sort == "forget"]
    text = blanked(turn.text, spans + [(mark.start, mark.end) for mark in secrets])
    marks = (_before_private_tag(text, mark) for mark in turn.marks if turn.fresh)
    whole = [mark for mark in marks if mark and text[mark.start : mark.end] == turn.text[mark.start : mark.end]]
    reading.turns[index] = replace(turn, text=text, marks=tuple(whole))


def _before_private_tag(text: str, mark: Mark) -> Mark | None:
    """A statement that has lost words to a tag could say something else, so only whole sentences before it stay."""
    position = text.find(
        PRIVATE_MARKER, max(0, mark.start - len(PRIVATE_MARKER) + 1), mark.end + len(PRIVATE_MARKER) - 1
    )
    if position < 0:
        return mark
    words = text[mark.start : position].rstrip()
    return replace(mark, end=mark.start + len(words) - 1) if words.endswith((".", "!", "。")) else None


def _withdraw_replies(reading: Reading) -> None:
    """What the assistant and its tools say to a private turn is private too, since it usually repeats it."""
    private = False
    for index, turn in enumerate(reading.turns):
        if turn.role == "user":
            private = turn.private or index in reading.private or PRIVATE_MARKER in turn.text
        elif turn.role != "system" and (private or turn.private):
            private = True
            reading.withdraw([index])
