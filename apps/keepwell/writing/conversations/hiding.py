"""Hides the messages that state a deleted memory, until it is restored. Once it is purged, they stay hidden.

A message states a memory if the memory cites it, or if it is the same owner's and has all of the memory's words.
A reply to a cited message often says it again more briefly, so there it is enough to name something that the memory
names. A message that the user asked not to have remembered is hidden in the same way.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.relations import USER
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import terms
from keepwell.store.passages.index import WINDOW_CHARACTERS
from keepwell.writing.conversations.models import PRIVATE, Conversation

MessageKey = tuple[Scope, str, str]
"""A scope, a conversation's id and a message's id."""

_SHOW = """
UPDATE conversations_message
SET hidden_by = ARRAY(SELECT unnest(hidden_by) EXCEPT SELECT unnest(%(memory_ids)s::uuid[]) ORDER BY 1)
WHERE realm_id = %(realm_id)s AND hidden_by <> '{}' AND hidden_by && %(memory_ids)s::uuid[]
RETURNING row
"""

# It starts from the mark, which stays when the cited message itself has been deleted.
_CITED_AND_REPLIES = """
SELECT message.row
FROM unnest(%(scopes)s::uuid[], %(conversation_ids)s::text[], %(message_ids)s::text[])
    AS cited (scope_digest, conversation_id, message_id)
JOIN conversations_conversation AS thread
    ON thread.scope_digest = cited.scope_digest AND thread.name = cited.conversation_id
JOIN conversations_mark AS mark ON mark.thread_id = thread.id AND mark.id = cited.message_id
JOIN conversations_message AS message
    ON message.thread_id = thread.id AND message.position BETWEEN mark.position AND mark.position + 5
WHERE message.position = mark.position OR (
    NOT EXISTS (
        SELECT FROM conversations_message AS next_turn
        WHERE next_turn.thread_id = thread.id AND next_turn.origin = 'user'
          AND next_turn.position BETWEEN mark.position + 1 AND message.position
    )
    AND EXISTS (
        SELECT FROM passages_passage AS passage, unnest(%(names)s::text[]) AS name
        WHERE passage.key = message.passage_key AND passage.lexemes @@ plainto_tsquery(%(language)s, name)
    )
)
"""

_WITH_ALL_WORDS = """
SELECT message.row
FROM unnest(%(statements)s::text[]) AS statement
JOIN passages_passage AS passage ON passage.lexemes @@ plainto_tsquery(%(language)s, statement)
JOIN conversations_message AS message ON message.passage_key = passage.key
WHERE passage.scope_digest = ANY(%(scopes)s::uuid[]) AND message.created_at <= %(deleted_at)s
"""

_HIDE = """
UPDATE conversations_message SET hidden_by = ARRAY(SELECT unnest(hidden_by || %(memory_id)s::uuid) ORDER BY 1)
WHERE row = ANY(ARRAY(%(cited)s UNION %(with_all_words)s)) AND %(memory_id)s <> ALL(hidden_by)
RETURNING row
"""

_HIDE_PRIVATE = """
UPDATE conversations_message SET hidden_by = %(private)s::uuid || hidden_by
WHERE row = ANY(%(rows)s::bigint[]) AND %(private)s <> ALL(hidden_by)
RETURNING row
"""


def follow_deletions(realm_id: UUID, memory_ids: Collection[UUID], **_: object) -> None:
    """Hides or shows the messages that state these memories, according to whether each memory is deleted."""
    deleted = list(deleted_memories(realm_id).filter(id__in=memory_ids))
    others = list(set(memory_ids) - {memory.id for memory in deleted})
    if others:
        sql(_SHOW, realm_id=realm_id, memory_ids=others).fetch()
    for scopes, revisions in _with_conversations(realm_id, deleted):
        _hide(realm_id, revisions, scopes)


def hide_private(rows: Collection[int]) -> None:
    sql(_HIDE_PRIVATE, rows=list(rows), private=PRIVATE).fetch()


def deleted_memories(realm_id: UUID) -> QuerySet[Memory]:
    """Returns the memories that someone deleted, but not those that were merged, undone or rejected in review."""
    rejected = Entry.objects.filter(realm_id=realm_id, memory_id=OuterRef("id"), action="rejected")
    rows = Memory.objects.filter(CURRENT, ~Exists(rejected), realm_id=realm_id, hidden=True, standing=Standing.DELETED)
    return rows.exclude(evidence_count=0).exclude(superseded_by__isnull=False, valid_to=None)


def covers(memory_scope: Scope, message_scope: Scope) -> bool:
    """Tells whether a message belongs to a memory's owner. A user's memory is theirs in every run."""
    same_owner = (memory_scope.user_id, memory_scope.shared) == (message_scope.user_id, message_scope.shared)
    return same_owner and memory_scope.ids.items() <= message_scope.ids.items()


def messages_cited(state: State) -> list[MessageKey]:
    return [
        (replace(state.scope, run_id=one.get("run_id", state.scope.run_id)), one["conversation_id"], one["id"])
        for one in state.sources
        if one["type"] == "message"
    ]


def statement_of(state: State) -> str:
    """Returns the words that a message must all have. It is empty for a text that no passage could hold."""
    return _words(state.text) if len(state.text) <= WINDOW_CHARACTERS else ""


def names_in(state: State) -> set[str]:
    return {_words(mention.name) for mention in state.mentions}


def _words(text: str) -> str:
    return " ".join(word for word in terms.query_words(text) if word.lower() != USER)


def _with_conversations(realm_id: UUID, deleted: Sequence[Memory]) -> Iterator[tuple[list[UUID], list[State]]]:
    """For each memory whose owner has conversations, yields the digests of their scopes and the memory's revisions."""
    conversations = Conversation.objects.filter(realm_id=realm_id, user_id__in={one.user_id for one in deleted})
    scopes_of_user = defaultdict[str, list[Scope]](list)
    for ids in conversations.values_list("user_id", "agent_id", "run_id", "shared").distinct():
        scopes_of_user[ids[0]].append(Scope(*ids))
    for memory in deleted:
        scopes = [scope.digest(realm_id) for scope in scopes_of_user[memory.user_id] if covers(memory.scope, scope)]
        if scopes:
            revisions = Memory.objects.filter(realm_id=realm_id, id=memory.id).order_by("row")
            yield scopes, [State.model_validate(row) for row in revisions]


def _hide(realm_id: UUID, revisions: Sequence[State], scopes: list[UUID]) -> None:
    """Every revision counts, since each lists only recent sources, and a correction may have changed the words."""
    citations = list({key for state in revisions for key in messages_cited(state)})
    cited = sql(
        _CITED_AND_REPLIES,
        scopes=[scope.digest(realm_id) for scope, _, _ in citations],
        conversation_ids=[conversation_id for _, conversation_id, _ in citations],
        message_ids=[message_id for _, _, message_id in citations],
        names=list({name for state in revisions for name in names_in(state)}),
        language=terms.LANGUAGE,
    )
    with_all_words = sql(
        _WITH_ALL_WORDS,
        statements=list({statement_of(state) for state in revisions}),
        scopes=scopes,
        deleted_at=revisions[-1].updated_at,
        language=terms.LANGUAGE,
    )
    sql(_HIDE, memory_id=revisions[-1].id, cited=cited, with_all_words=with_all_words).fetch()
