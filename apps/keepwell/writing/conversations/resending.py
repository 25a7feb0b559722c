"""Finds the conversation that a request belongs to, and what in the request is new, from keyed digests alone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise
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
_DISTINCTIVE_CHARACTERS = 40
# The digest of a message that came from an archive without its text. Only its id can identify it.
UNKNOWN = UUID(int=0)


@dataclass(frozen=True)
class SentMessage:
    place: int
    """Its index in the request."""
    message: ChatMessage
    """The message after redaction."""
    digest: UUID


@dataclass(frozen=True)
class Request:
    items: Sequence[SentMessage]

    @cached_property
    def turns(self) -> list[SentMessage]:
        """Returns all but the system messages, which come and go between requests and so are not compared."""
        return [sent for sent in self.items if not sent.message.is_system]

    @cached_property
    def digests(self) -> list[UUID]:
        return [sent.digest for sent in self.turns]

    @cached_property
    def prompt(self) -> list[SentMessage]:
        """Returns the system messages before the first turn."""
        return [sent for sent in self.items if self.turns and sent.place < self.turns[0].place]

    @cached_property
    def paths(self) -> list[UUID]:
        """Returns, for each turn, a digest of all the turns up to it."""
        paths = self.digests[:1]
        for digest in self.digests[1:]:
            paths.append(uuid5(paths[-1], digest.hex))
        return paths

    @cached_property
    def pairs(self) -> list[UUID]:
        """Returns, for each turn, a digest of it and the turn before."""
        return self.digests[:1] + [uuid5(previous, digest.hex) for previous, digest in pairwise(self.digests)]


@dataclass(frozen=True)
class Plan:
    """Which messages of a request are new, and which the conversation already has."""

    new: list[SentMessage]
    matched: dict[int, int]
    """Maps the index in the request of each turn that is already stored to its position in the conversation."""
    prompt_known: bool
    last_turn: int | None
    """The position of the conversation's last turn."""
    reopens: bool
    """Whether the request begins as the conversation does."""


def digest_of(message: ChatMessage, scope_digest: UUID, namespace: str) -> UUID:
    """Returns a message's digest.

    It outlives the text and is taken before redaction, so it is keyed: nobody can test a guess against it.
    """
    said = json.dumps([str(scope_digest), namespace, message.identity], sort_keys=True)
    return UUID(bytes=salted_hmac("message", said, algorithm="sha256").digest()[:16])


def digests_of(
    messages: Sequence[ChatMessage], redacted: Sequence[ChatMessage], scope_digest: UUID, namespace: str
) -> list[UUID]:
    """Returns each message's digest.

    A message that was loaded from an archive is known by its redacted form, since the archive never had its secret.
    """
    digests = [digest_of(message, scope_digest, namespace) for message in messages]
    clean = {
        place: digest_of(message, scope_digest, namespace)
        for place, message in enumerate(redacted)
        if message.sent != messages[place].sent
    }
    known = set(Mark.objects.filter(digest__in=clean.values()).values_list("digest", flat=True))
    return [clean[place] if clean.get(place) in known else digest for place, digest in enumerate(digests)]


def find_continued(request: Request) -> Conversation | None:
    """Returns the conversation that the request continues, among those that no caller named.

    Digests differ by scope and namespace, so only a conversation of the request's own can be found.
    """
    if not request.turns:
        return None
    first = request.turns[0].message
    if len(request.turns) == 1 and not first.id:
        return None
    distinctive = bool(first.id or first.timestamp) or len(first.text) >= _DISTINCTIVE_CHARACTERS
    ids = {*_ending_in("path", request.paths), *_ending_in("pair", request.pairs)}
    for digest in (request.digests[0], request.digests[-1]):
        ids.update(
            Mark.objects.filter(digest=digest).order_by("-row").values_list("thread_id", flat=True)[:_CANDIDATES]
        )
    scores: dict[Conversation, tuple[int, bool, datetime]] = {}
    for conversation in Conversation.objects.filter(id__in=ids, named=False).defer("summary"):
        tree = _tree(_marks(conversation, request))
        if fit := overlap.fit_of(tree, request.digests, distinctive=distinctive):
            reaches_end, shared_turns = fit
            # Of those that share the most turns, one that ends with them is continued.
            scores[conversation] = (shared_turns, reaches_end, conversation.updated_at)
    return max(scores, key=lambda conversation: scores[conversation]) if scores else None


def plan(conversation: Conversation, request: Request, *, all_new: bool) -> Plan:
    """Works out what to store. Raises `Conflict` if a message has the id of a different message."""
    marks = _marks(conversation, request)
    tree = _tree(marks)
    found: list[overlap.Stored | None] = []
    if not all_new:
        found = overlap.recognise(
            tree, request.digests, prompted=bool(request.prompt), piecemeal=conversation.piecemeal
        )
    matched = {sent.place: stored.position for sent, stored in zip(request.turns, found, strict=False) if stored}
    ids = [sent.message.id for sent in request.items if sent.message.id]
    named_marks = list(Mark.objects.filter(thread=conversation, id__in=ids))
    digest_by_id = {mark.id: mark.digest for mark in named_marks}
    position_by_id = {mark.id: mark.position for mark in named_marks}
    matched |= {
        sent.place: position_by_id[sent.message.id] for sent in request.turns if sent.message.id in position_by_id
    }

    last_known = max(matched, default=-1)
    system_marks = [mark for mark in marks if not mark.turn]
    system_digests = set() if all_new else {mark.digest for mark in system_marks}
    later_system_digests = {mark.digest for mark in system_marks if matched and mark.position > matched[last_known]}
    prompt = {sent.place for sent in request.prompt}
    new = []
    for sent in request.items:
        if sent.place in prompt:
            continue
        if sent.message.id in digest_by_id:
            _require_same(sent, digest_by_id[sent.message.id])
        elif sent.place in matched:
            continue
        elif (
            all_new
            or not sent.message.is_system
            or (sent.place > last_known and sent.digest not in later_system_digests)
        ):
            new.append(sent)
            if sent.message.id:
                digest_by_id[sent.message.id] = sent.digest
    prompt_known = all(sent.digest in system_digests or sent.message.id in digest_by_id for sent in request.prompt)
    reopens = bool(request.turns and tree.opening(request.digests[0]))
    return Plan(new, matched, prompt_known, tree.last.position if tree.last else None, reopens)


def id_taken(sent: SentMessage) -> Conflict:
    field = f"messages.{sent.place}.id"
    problem = "is the id of a different message in this conversation"
    return Conflict(f"{field}: {problem}", code="message_id_taken", fields={field: [problem]})


def _require_same(sent: SentMessage, stored: UUID) -> None:
    if stored not in (sent.digest, UNKNOWN):
        raise id_taken(sent)


def _marks(conversation: Conversation, request: Request) -> list[Mark]:
    """Returns the marks at both ends of the conversation.

    A late copy of an early transcript matches at the start, and any other request at the end.
    """
    reach = 2 * len(request.items) + _SLACK
    ends = Q(position__lt=reach) | Q(position__gte=conversation.length - reach)
    message = Message.objects.filter(UNHIDDEN, thread=conversation, position=OuterRef("position"))
    marks = Mark.objects.filter(ends, thread=conversation).annotate(shown=Exists(message)).order_by("position")
    return list(marks) if conversation.length else []


def _tree(marks: Sequence[Mark]) -> overlap.Tree:
    """Builds the tree of turns.

    Those before the first visible one do not count as left out, since a project may keep only its latest messages, or
    none.
    """
    turns = []
    begun = False
    for mark in marks:
        if mark.turn:
            shown = vars(mark)["shown"]
            turns.append(overlap.Stored(mark.position, mark.digest, mark.follows, left_out=begun and not shown))
            begun = begun or shown
    return overlap.Tree(turns)


def _ending_in(column: str, endings: Sequence[UUID]) -> list[int]:
    """Returns the ids of the conversations whose `column` is among `endings`, those that match latest first."""
    found = sql(
        f"""SELECT candidate.id FROM unnest(%(endings)s::uuid[]) WITH ORDINALITY AS sent (ending, place), LATERAL (
                SELECT id FROM conversations_conversation WHERE {column} = ending AND NOT named
                ORDER BY id DESC LIMIT %(limit)s
            ) candidate GROUP BY candidate.id ORDER BY max(place) DESC, candidate.id DESC LIMIT %(limit)s""",
        endings=list(endings),
        limit=_CANDIDATES,
    ).fetch()
    return [id_ for (id_,) in found]
