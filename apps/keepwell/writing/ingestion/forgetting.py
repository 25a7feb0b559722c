"""Carries out a user's "forget what I said about X": finds the memories that they mean, and deletes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from keepwell.core.actor import Actor
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import Sql, sql
from keepwell.language.inference.reranker import get_reranker
from keepwell.store.actions import deleting
from keepwell.store.memories import visibility
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.relations import USER
from keepwell.store.memories.state import State
from keepwell.store.passages import approximate, terms
from keepwell.store.passages.space import ACTIVE_ID, current_space, embedder_of
from keepwell.writing.conversations.models import Message
from keepwell.writing.conversations.selectors import source_of
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.reading import subject_words
from keepwell.writing.ingestion import hearing
from keepwell.writing.ingestion.hearing import Heard

NEAREST = 10
LEAST_RELEVANCE = -8
"""The reranker's logit from which the nearest memory counts as being about a subject that it does not name."""
_SPEAKERS = re.compile(r"(?:the assistant|someone else on .{1,200}?'s account) said", re.I)
_KIN = rf"{lexicon.either(lexicon.PEOPLE | lexicon.PETS)}s?\b"

_WITH_ALL_WORDS = """EXISTS (
    SELECT FROM passages_passage AS passage
    WHERE passage.key = passage_key AND passage.lexemes @@ plainto_tsquery(%(language)s, %(words)s)
)"""
_NEAREST = """
SELECT row FROM memories_memory, LATERAL (
    SELECT min(%(distance)s) AS distance FROM passages_passage WHERE key = memories_memory.passage_key
        AND space_id = %(space_id)s
) AS nearest
WHERE row = ANY(%(rows)s::bigint[]) ORDER BY nearest.distance LIMIT %(limit)s
"""


@dataclass(frozen=True)
class Request:
    message: Message
    subject: str
    distance: Sql
    """How far a passage is from the subject."""
    order: int
    """Of the facts that were said at the same time as the request, those with a lower order came before it."""


def prepare(heard: Heard) -> list[Request]:
    """Does the slow work, which needs no lock."""
    requests = []
    for forget in heard.reading.forgets:
        get_reranker()  # loaded now, and not under the lock
        space = current_space()
        distance = approximate.distance(space, embedder_of(space).embed_query(forget.subject or USER))
        message = heard.messages[forget.turn]
        order = hearing.order_of(message, -1 if forget.ends_turn else 0)
        requests.append(Request(message, forget.subject, distance, order))
    return requests


def carry_out(
    actor: Actor, requests: Sequence[Request], taken_back: Sequence[Message], report: JsonObject
) -> JsonObject:
    """Returns the report of the write, with what was forgotten, held for review or refused."""
    forgotten = []
    held = list(report["held"])
    rejected = list(report["rejected"])
    memory_ids = [memory_id for message in taken_back for memory_id in _drawn_from(actor, message)]
    for request in requests:
        meant = _meant(actor, request)
        memory_ids += meant
        if not meant:
            rejected.append({"text": "A request to forget.", "reason": "No memory is about its subject."})
    for outcome in deleting.forget(actor, memory_ids) if memory_ids else []:
        entry = {"id": str(outcome.memory.id), "text": outcome.memory.text}
        if outcome.result == "deleted":
            forgotten.append(entry | {"reason": "The user asked to forget it."})
        elif outcome.result == "held":
            held.append(entry | {"reason": outcome.verdict.why, "review_id": str(outcome.review_id)})
        else:
            rejected.append({"text": "A request to forget.", "reason": outcome.verdict.why})
    result = report["outcome"]
    if forgotten or held:
        result = "stored"
    elif rejected and result == "nothing_to_keep":
        result = "all_rejected"
    return report | {"outcome": result, "forgotten": forgotten, "held": held, "rejected": rejected}


def _drawn_from(actor: Actor, message: Message) -> list[UUID]:
    cited = _memories(actor, message).filter(sources__contains=[source_of(message)])
    return list(cited.values_list("id", flat=True))


def _meant(actor: Actor, request: Request) -> list[UUID]:
    """Returns the memories that have all the subject's words. Failing those, it takes the nearest, if it is near."""
    words = subject_words(request.subject)
    if not words:
        return []
    rows = _memories(actor, request.message).filter(last_said_at__lte=request.message.said_at)
    with_all_words = sql(_WITH_ALL_WORDS, language=terms.LANGUAGE, words=" ".join(words))
    meant = _fitting(request, list(rows.filter(with_all_words.condition))) or _nearest(request, rows)
    return [state.id for state in meant]


def _memories(actor: Actor, message: Message) -> QuerySet[Memory]:
    """Returns the user's memories with any agent, as far as the key reaches, or else those of the message's scope."""
    rows = Memory.objects.filter(CURRENT, visibility.unshared(actor).condition, hidden=False)
    rows = rows.exclude(kind="observation")
    if message.user_id:
        return rows.filter(visibility.managed(actor, Scope(message.user_id)).condition)
    return rows.filter(scope_digest=message.scope_digest)


def _nearest(request: Request, rows: QuerySet[Memory]) -> list[State]:
    candidates = list(rows.values_list("row", flat=True))
    found = sql(_NEAREST, distance=request.distance, space_id=ACTIVE_ID, rows=candidates, limit=NEAREST).fetch()
    by_row = Memory.objects.in_bulk([row for (row,) in found])
    nearest = _fitting(request, [by_row[row] for (row,) in found])[:1]
    if nearest and get_reranker().score(request.subject, [nearest[0].text])[0] > LEAST_RELEVANCE:
        return nearest
    return []


def _fitting(request: Request, rows: Sequence[Memory]) -> list[State]:
    """Leaves out what was said after the request, what another speaker said, and what is about someone else."""
    message = request.message
    states = [State.model_validate(row) for row in rows]
    said = Message.objects.filter(
        realm_id=message.realm_id,
        user_id=message.user_id,
        id__in=[state.sources[0]["id"] for state in states if state.sources and message.name],
        role="user",
    )
    by_others = set(said.exclude(name__in=["", message.name]).values_list("id", flat=True))
    return [
        state
        for state in states
        if (state.sightings[-1].at, state.sightings[-1].turn) < (message.said_at, request.order)
        and not (state.sources and state.sources[0]["id"] in by_others)
        and not _is_about_someone_else(state.text, request.subject)
        and not _fits_only_by_its_speaker(state.text, request.subject)
    ]


def _is_about_someone_else(text: str, subject: str) -> bool:
    """ "My salary" does not mean "The user's brother has a salary of 90,000"."""
    about_speaker = re.search(r"\b(?:my|i)\b", subject, re.I) and not re.search(rf"\b{_KIN}", subject, re.I)
    return bool(about_speaker and re.match(rf"(?:The user|\w+)'s {_KIN}", text))


def _fits_only_by_its_speaker(text: str, subject: str) -> bool:
    """ "My assistant" and "my account" do not mean every memory that says who spoke."""
    said = _SPEAKERS.sub("", text).lower()
    return any(
        word in subject.lower() and word in text.lower() and word not in said for word in ("assistant", "account")
    )
