"""Finds the conversation that a request belongs to, and what in the request is new, from keyed digests alone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID, uuid5

from django.db.models import Exists, OuterRef, Q
from django.utils.crypto import salted_hmac

from keepwell.core.errors import Conflict
from keepwell.core.sql import sql
from keepwell.writing.conversations import overlap
from keepwell.writing.conversations.chat import ChatMessage
from keepwell.writing.conversations.models import UNHIDDEN, Conversation, Mark, Message

# How far before the end of a conversation, beyond twice its own length, a request may begin.
_SLACK = 100
_CANDIDATES = 4
_TELLING_CHARACTERS = 40
# The digest of a message that came from an archive without its text. Only its id can tell it.
UNKNOWN = UUID(int=0)


@dataclass(frozen=True)
class Sent:
    place: int
    """In the request."""
    message: ChatMessage
    """Redacted."""
    digest: UUID


@dataclass(frozen=True)
class Request:
    items: Sequence[Sent]

    @cached_property
    def turns(self) -> list[Sent]:
        """System messages come and go between sends, so only the others are compared."""
        return [one for one in self.items if not one.message.is_system]

    @cached_property
    def digests(self) -> list[UUID]:
        return [one.digest for one in self.turns]

    @cached_property
    def prompt(self) -> list[Sent]:
        """The system messages before the first turn."""
        return [one for one in self.items if self.turns and one.place < self.turns[0].place]

    @cached_property
    def paths(self) -> list[UUID]:
        """For each turn, a digest of all the turns up to it."""
        paths = self.digests[:1]
        for digest in self.digests[1:]:
            paths.append(uuid5(paths[-1], digest.hex))
        return paths

    @cached_property
    def pairs(self) -> list[UUID]:
        """For each turn, a digest of it and the one before."""
        return self.digests[:1] + [uuid5(a, b.hex) for a, b in zip(self.digests, self.digests[1:], strict=False)]


@dataclass(frozen=True)
class Plan:
    new: list[Sent]
    matched: dict[int, int]
    """From the place of each turn that is already stored, to its position."""
    prompt_known: bool
    last_turn: int | None
    """The position of the conversation's last turn."""
    reopens: bool
    """Whether the request begins as the conversation does."""


def digest_of(message: ChatMessage, scope_digest: UUID, namespace: str) -> UUID:
    """Keyed, since it outlives the text and is taken before redaction: nobody can test a guess against it."""
    said = json.dumps([str(scope_digest), namespace, message.identity], sort_keys=True)
    return UUID(bytes=salted_hmac("message", said, algorithm="sha256").digest()[:16])


def digests_of(
    messages: Sequence[ChatMessage], redacted: Sequence[ChatMessage], scope_digest: UUID, namespace: str
) -> list[UUID]:
    """A message that came from an archive is known by its redacted form, since its secret never arrived."""
    digests = [digest_of(message, scope_digest, namespace) for message in messages]
    clean = {
        place: digest_of(one, scope_digest, namespace)
        for place, one in enumerate(redacted)
        if one.sent != messages[place].sent
    }
    known = set(Mark.objects.filter(digest__in=clean.values()).values_list("digest", flat=True))
    return [clean[place] if clean.get(place) in known else digest for place, digest in enumerate(digests)]


def continued(request: Request) -> Conversation | None:
    """Among the conversations that no caller named. Digests differ by scope and namespace, so no other's is found."""
    if not request.turns:
        return None
    first = request.turns[0].message
    if len(request.turns) == 1 and not first.id:
        return None
    telling = bool(first.id or first.timestamp) or len(first.text) >= _TELLING_CHARACTERS
    ids = {*_ending_in("path", request.paths), *_ending_in("pair", request.pairs)}
    for digest in (request.digests[0], request.digests[-1]):
        ids.update(
            Mark.objects.filter(digest=digest).order_by("-row").values_list("thread_id", flat=True)[:_CANDIDATES]
        )
    fitting = [
        (fit, conversation.updated_at, conversation)
        for conversation in Conversation.objects.filter(id__in=ids, named=False).defer("summary")
        if (fit := overlap.belonging(_tree(_marks(conversation, request)), request.digests, telling=telling))
    ]
    # Of those that share the most turns, one that ends with them is continued.
    return max(fitting, key=lambda one: (one[0][1], one[0][0], one[1]))[2] if fitting else None


def plan(conversation: Conversation, request: Request, *, all_new: bool) -> Plan:
    marks = _marks(conversation, request)
    tree = _tree(marks)
    habits = {"prompted": bool(request.prompt), "piecemeal": conversation.piecemeal}
    found = [] if all_new else overlap.recognise(tree, request.digests, **habits)
    matched = {sent.place: stored.position for sent, stored in zip(request.turns, found, strict=False) if stored}
    ids = [one.message.id for one in request.items if one.message.id]
    named = {mark.id: (mark.digest, mark.position) for mark in Mark.objects.filter(thread=conversation, id__in=ids)}
    matched |= {one.place: named[one.message.id][1] for one in request.turns if one.message.id in named}

    last_known = max(matched, default=-1)
    notes = set() if all_new else {mark.digest for mark in marks if not mark.turn}
    later_notes = {mark.digest for mark in marks if matched and not mark.turn and mark.position > matched[last_known]}
    prompt = {one.place for one in request.prompt}
    new = []
    for one in request.items:
        if one.place in prompt:
            continue
        if one.message.id in named:
            _require_same(one, named[one.message.id][0])
        elif one.place in matched:
            continue
        elif all_new or not one.message.is_system or (one.place > last_known and one.digest not in later_notes):
            new.append(one)
            if one.message.id:
                named[one.message.id] = (one.digest, -1)
    prompt_known = all(one.digest in notes or one.message.id in named for one in request.prompt)
    reopens = bool(request.turns and tree.opening(request.digests[0]))
    return Plan(new, matched, prompt_known, tree.last.position if tree.last else None, reopens)


def id_taken(sent: Sent) -> Conflict:
    field = f"messages.{sent.place}.id"
    problem = "is the id of a different message in this conversation"
    return Conflict(f"{field}: {problem}", code="message_id_taken", fields={field: [problem]})


def _require_same(sent: Sent, stored: UUID) -> None:
    if stored not in (sent.digest, UNKNOWN):
        raise id_taken(sent)


def _marks(conversation: Conversation, request: Request) -> list[Mark]:
    """Both ends of the conversation: a late copy of an early transcript lies at one, and anything else at the other."""
    reach = 2 * len(request.items) + _SLACK
    ends = Q(position__lt=reach) | Q(position__gte=conversation.length - reach)
    message = Message.objects.filter(UNHIDDEN, thread=conversation, position=OuterRef("position"))
    marks = Mark.objects.filter(ends, thread=conversation).annotate(shown=Exists(message)).order_by("position")
    return list(marks) if conversation.length else []


def _tree(marks: Sequence[Mark]) -> overlap.Tree:
    """The turns before the first that is shown are no gap: a project may keep only its latest messages, or none."""
    turns = []
    begun = False
    for mark in marks:
        if mark.turn:
            shown = vars(mark)["shown"]
            turns.append(overlap.Stored(mark.position, mark.digest, mark.follows, left_out=begun and not shown))
            begun = begun or shown
    return overlap.Tree(turns)


def _ending_in(column: str, endings: Sequence[UUID]) -> list[int]:
    """The conversations whose last request ended furthest into this one."""
    found = sql(
        f"""SELECT c.id FROM unnest(%s::uuid[]) WITH ORDINALITY AS sent (ending, place), LATERAL (
                SELECT id FROM conversations_conversation WHERE {column} = ending AND NOT named
                ORDER BY id DESC LIMIT %s
            ) c GROUP BY c.id ORDER BY max(place) DESC, c.id DESC LIMIT %s""",
        list(endings),
        _CANDIDATES,
        _CANDIDATES,
    ).fetch()
    return [id_ for (id_,) in found]
