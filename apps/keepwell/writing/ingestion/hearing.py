"""Reads stored messages as the turns of a conversation, and hides those that the user wants kept private."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from django.db.models import Q

from keepwell.core.actor import Actor, Origin
from keepwell.core.scope import Scope
from keepwell.operations.models import Operation
from keepwell.operations.runner import Job
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.writing.conversations import hiding, transcript
from keepwell.writing.conversations.models import PRIVATE, Message
from keepwell.writing.conversations.reading import parsed
from keepwell.writing.extraction.facts import Turn
from keepwell.writing.extraction.reading import Reading, read, read_tags

CONTEXT_MESSAGES = 6
PROXY_LASTS = timedelta(hours=1)
"""For so long after someone says that they are on another's account, the conversation is taken to be theirs."""
TAKES_BACK_WITHIN = timedelta(hours=1)
"""A "don't remember that" which opens a conversation reaches so far back for its message."""
FACTS_EACH_MESSAGE = 100_000
_ROLES: dict[str, Literal["user", "assistant"]] = {"user": "user", "assistant": "assistant"}
_BY_USER = Q(role="user", origin=Origin.USER)


@dataclass(frozen=True)
class Heard:
    messages: Sequence[Message]
    """The message of each turn. The first few are only context."""
    fresh: Sequence[Message]
    reading: Reading
    taken_back: Sequence[Message]
    """The messages that the user has asked, after sending them, not to have remembered."""


def hide_tagged(job: Job, messages: Sequence[Message], fresh: Sequence[Message]) -> None:
    """Hides what `<private>` tags make private. This holds even if the model does not run."""
    _hide(job, [messages[index] for index in read_tags(_turns(messages, fresh)).private])


def hear(job: Job, messages: Sequence[Message], fresh: Sequence[Message]) -> Heard:
    turns = _turns(messages, fresh)
    if len(messages) > len(fresh):
        proxies = _proxies(job.actor, fresh[0])
        # The job of an earlier message may still be on its way, or may have failed before it hid anything.
        others = Operation.objects.filter(id__in={message.operation_id for message in messages[: -len(fresh)]})
        unfinished = set(others.exclude(status=Operation.Status.SUCCEEDED).values_list("id", flat=True))
        turns = [
            replace(turn, by_proxy=turn.fresh and turn.speaker in proxies, unread=message.operation_id in unfinished)
            for turn, message in zip(turns, messages, strict=True)
        ]
    reading = read(turns, checkpoint=job.checkpoint)
    taken_back = [message for index in reading.takes_back for message in _exchange_before(messages[index])]
    rows = {message.row for message in taken_back}
    reading.withdraw(index for index, message in enumerate(messages) if message.row in rows)
    _hide(job, [*taken_back, *(messages[index] for index in reading.private)])
    return Heard(messages, fresh, reading, taken_back)


def with_context(fresh: Sequence[Message]) -> list[Message]:
    return [*transcript.before(fresh[0], count=CONTEXT_MESSAGES), *fresh] if fresh else []


def owner(actor: Actor, scope: Scope) -> Scope:
    """Returns the scope for extracted memories. What is learnt about a user outlasts the run in which they said it."""
    return actor.stamp(replace(scope, run_id="")) if scope.user_id else scope


def order_of(message: Message, number: int) -> int:
    """Returns a number that orders facts which were said at the same time."""
    return message.row * FACTS_EACH_MESSAGE + number % FACTS_EACH_MESSAGE


def _turns(messages: Sequence[Message], fresh: Sequence[Message]) -> list[Turn]:
    first = len(messages) - len(fresh)
    return [_turn(message, fresh=index >= first) for index, message in enumerate(messages)]


def _turn(message: Message, *, fresh: bool) -> Turn:
    sent = parsed(message.body)
    said_at = transcript.local_time(message)
    if sent.voices[0].origin == Origin.EXTERNAL:
        turn = Turn("tool", message.text, said_at, message.name, fresh)
    else:
        turn = Turn(_ROLES.get(message.role, "system"), sent.spoken, said_at, message.name, fresh)
    text = "" if message.hidden_by and not fresh else turn.text
    return replace(turn, text=text, private=PRIVATE in message.hidden_by)


def _hide(job: Job, messages: Sequence[Message]) -> None:
    if rows := {message.row for message in messages if PRIVATE not in message.hidden_by}:
        with job.step():
            hiding.hide_private(rows)


def _proxies(actor: Actor, message: Message) -> set[str]:
    """Returns the names of those who lately said in this conversation that they are not the account's holder."""
    admissions = Memory.objects.filter(
        CURRENT,
        realm_id=message.realm_id,
        **owner(actor, message.scope).ids,
        sort="proxy",
        hidden=False,
        last_said_at__range=(message.said_at - PROXY_LASTS, message.said_at),
    )
    cited = [source["id"] for sources in admissions.values_list("sources", flat=True) for source in sources]
    said = Message.objects.filter(thread_id=message.thread_id, id__in=cited, role="user")
    return set(said.values_list("name", flat=True))


def _exchange_before(message: Message) -> list[Message]:
    """Returns the speaker's previous message and the replies to it, from this conversation if it has one."""
    own = Message.objects.filter(
        _BY_USER,
        realm_id=message.realm_id,
        **message.scope.ids,
        scope_digest=message.scope_digest,
        namespace=message.namespace,
        name=message.name,
        row__lt=message.row,
    ).order_by("-row")
    lately = own.filter(said_at__range=(message.said_at - TAKES_BACK_WITHIN, message.said_at))
    previous = own.filter(thread_id=message.thread_id).first() or lately.first()
    if previous is None:
        return []
    later = Message.objects.filter(thread_id=previous.thread_id, position__gt=previous.position).order_by("position")
    if following := later.filter(_BY_USER).first():
        later = later.filter(position__lt=following.position)
    return [previous, *later]
