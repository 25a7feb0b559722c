"""Finds the messages in an archive that state purged memories, as `conversations.hiding` does in the database."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from uuid import UUID

from keepwell.core.actor import Origin
from keepwell.core.sql import sql
from keepwell.lifecycle.transfer.archive import Reader
from keepwell.lifecycle.transfer.records import MESSAGES, MessageRecord
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import terms
from keepwell.writing.conversations import hiding
from keepwell.writing.conversations.hiding import MessageKey

# PostgreSQL refuses to index a text of a million characters in one piece.
_CHARACTERS_READ = 100_000


def find(
    reader: Reader, purged: Mapping[UUID, Sequence[State]], checkpoint: Callable[[], None]
) -> dict[MessageKey, set[UUID]]:
    """`purged` has each memory's revisions in the archive. Returns the memories that each such message states."""
    stating = defaultdict[MessageKey, set[UUID]](set)
    of_user = defaultdict[str, list[Sequence[State]]](list)
    for memory_id, revisions in purged.items():
        of_user[revisions[-1].scope.user_id].append(revisions)
        for state in revisions:
            for key in hiding.messages_cited(state):
                stating[key].add(memory_id)
    cited_last: set[UUID] = set()
    for record in reader.records(MESSAGES) if purged else ():
        checkpoint()
        key = (record.scope, record.conversation_id, record.id)
        is_reply = bool(record.message and record.message.origin != Origin.USER)
        phrases = list(_phrases(record, of_user[record.scope.user_id], replies_to=cited_last if is_reply else set()))
        if not is_reply:
            cited_last = set(stating.get(key, ()))
        if record.message and phrases:
            stating[key] |= _found_in(record.message.text, phrases)
    return stating


def _phrases(
    record: MessageRecord, memories: Sequence[Sequence[State]], *, replies_to: set[UUID]
) -> Iterator[tuple[UUID, str]]:
    """Yields the words by which this message would state each memory."""
    for revisions in memories:
        last = revisions[-1]
        said_since = (
            last.standing == Standing.DELETED and record.receipt and record.receipt.received_at > last.updated_at
        )
        if hiding.covers(last.scope, record.scope) and not said_since:
            for state in revisions:
                yield state.id, hiding.statement_of(state)
                if state.id in replies_to:
                    yield from ((state.id, name) for name in hiding.names_in(state))


def _found_in(text: str, phrases: Sequence[tuple[UUID, str]]) -> set[UUID]:
    found = sql(
        """SELECT phrase.memory_id
           FROM to_tsvector(%(language)s, %(words)s) AS lexemes,
                unnest(%(memory_ids)s::uuid[], %(phrases)s::text[]) AS phrase (memory_id, words)
           WHERE lexemes @@ plainto_tsquery(%(language)s, phrase.words)""",
        language=terms.LANGUAGE,
        words=" ".join(terms.passage_words(text[:_CHARACTERS_READ])),
        memory_ids=[memory_id for memory_id, _ in phrases],
        phrases=[words for _, words in phrases],
    )
    return {memory_id for (memory_id,) in found.fetch()}
