"""One pass over a project, which removes every record that carries the erased ids.

A pass may be stopped anywhere, and repeated.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, Concat, Now
from pydantic_core import to_json

from keepwell.core.actor import Actor
from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import sql
from keepwell.lifecycle.erasure import contributions, ledger_search, operation_results, tables
from keepwell.lifecycle.erasure.memory_removal import MemoryRemover
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.lifecycle.importing import erasure_from_imports
from keepwell.lifecycle.transfer import erasure_from_archives
from keepwell.operations import idempotency, runner, tombstones
from keepwell.operations.models import OPEN, Operation, StoredReply
from keepwell.store.memories import citations, projection
from keepwell.store.memories.models import Head, Memory
from keepwell.workspaces.projects.models import ERASED_USER, Key
from keepwell.writing.consolidation.models import Clue, Theme
from keepwell.writing.conversations import transcript
from keepwell.writing.conversations.models import Conversation, Mark, Message
from keepwell.writing.documents.models import Document, Version

_HAS_NO_MEMORY = ~Exists(Memory.objects.filter(id=OuterRef("memory_id")))
# When later records stay, so do the older rows that they need. These conditions select the other older rows.
_UNNEEDED: dict[tables.Table, Any] = {
    Conversation: ~Exists(Message.objects.filter(thread=OuterRef("id"))),
    Document: ~Exists(Version.objects.filter(document=OuterRef("id"))),
    Theme: sql("NOT EXISTS (SELECT FROM memories_memory m WHERE m.id = ANY(members))").condition,
}


@dataclass
class Sweep:
    actor: Actor
    ids: Scope
    progress: RemovalProgress
    _digests: set[UUID] = field(default_factory=set)
    _read_to: int = 0
    """Earlier passes have searched the ledger up to this entry."""

    @property
    def _realm_id(self) -> UUID:
        return self.actor.project_id

    @property
    def _is_whole_user(self) -> bool:
        return list(self.ids.ids) == ["user_id"]

    def stop_writers(self, before: datetime | None = None) -> None:
        """Revokes the keys that are bound to the ids, and cancels the unfinished operations that carry them."""
        keys = _older(Key.objects.filter(project_id=self._realm_id, **self.ids.ids), before)
        erased = ERASED_USER if self._is_whole_user else "erased "
        with self.progress.step() as removed:
            # With its ids blank the key would be unbound, so the digest that authenticates it is replaced too.
            removed["keys"] += keys.update(
                digest=Concat(Value(erased), Cast(F("id"), TextField()), output_field=TextField()),
                revoked_at=Coalesce("revoked_at", Now()),
                name="",
                namespaces=[],
                **dict.fromkeys(ID_NAMES, ""),
            )
        with self.progress.step():
            runner.end(self._rows_with_ids(Operation, before).filter(status__in=OPEN), Operation.Status.CANCELLED)

    def erase_from_files(self) -> None:
        """Erases the ids from snapshots, exports and files that wait to be imported, whenever those were made."""
        for stage, erase in (("archives", erasure_from_archives.erase), ("imports", erasure_from_imports.erase)):
            self.progress.report(stage, 0, 1)
            counts = erase(self._realm_id, self.ids, self.progress.checkpoint)
            with self.progress.step() as removed:
                removed.update(counts)

    def run(self, before: datetime | None = None) -> bool:
        """Makes one pass, and returns whether it found anything. With `before`, what was written later stays."""
        counted = self.progress.counts.total()
        self.stop_writers(before)
        self._delete_passages()
        self._delete_operations(before)
        self._remove_memories(before)
        if self._is_whole_user:
            contributions.erase(self.actor, self.ids.user_id, self.progress, before)
        for table in tables.scoped():
            if table not in (Memory, Operation):
                self._delete(self._rows_with_ids(table, before))
        if before:
            self._trim_continued_conversations(before)
        self._delete_passages()
        replies = StoredReply.objects.filter(mentions__contains=[self.ids.digest(self._realm_id)])
        with self.progress.step() as removed:
            removed[tables.store_of(StoredReply)] += idempotency.blank(_older(replies, before))
        return self.progress.counts.total() > counted

    def _rows_with_ids(self, table: tables.Table, before: datetime | None) -> QuerySet[Any]:
        rows = tables.rows(table, realm_id=self._realm_id, **self.ids.ids)
        return _older(rows, before).filter(_UNNEEDED.get(table, Q())) if before else rows

    def _delete(self, rows: QuerySet[Any]) -> None:
        tables.delete_in_batches(self.progress, self.actor.workspace_id, rows)

    def _delete_operations(self, before: datetime | None) -> None:
        """Deletes the operations that carry the ids, and those of a wider scope whose payload names them.

        An operation that only reports on the ids stays, without that part of its result.
        """
        self._delete(self._rows_with_ids(Operation, before))
        id_as_json = to_json(list(self.ids.ids.values())[-1]).decode()
        mentions_id = sql("strpos(concat(payload, result), %s) > 0", id_as_json)
        wider = _older(Operation.objects.filter(mentions_id.condition, realm_id=self._realm_id), before)
        about_ids = [
            id_
            for id_, payload in wider.values_list("id", "payload").iterator()
            if any(self._carries_ids(scope.ids) for scope in tombstones.scopes_in(payload))
        ]
        self._delete(Operation.objects.filter(id__in=about_ids))
        operation_results.remove_quotes(self.progress, wider, self._carries_ids)

    def _carries_ids(self, part: JsonObject) -> bool:
        return all(part.get(name) == value for name, value in self.ids.ids.items())

    def _remove_memories(self, before: datetime | None) -> None:
        head = Head.objects.filter(realm_id=self._realm_id).values_list("number", flat=True).first() or 0
        found = ledger_search.find(self._realm_id, self.ids, before=before, after_entry=self._read_to)
        rows = self._rows_with_ids(Memory, before).values_list("id", flat=True)
        history = partial(ledger_search.history, self._realm_id)
        kept = {id_ for id_ in found.citing if citations.stands_without(history(id_), {self.ids.run_id})}
        remover = MemoryRemover(self.actor, self._realm_id, self.progress, "erased")
        remover.remove([id_ for id_ in dict.fromkeys([*found.own, *rows, *found.citing]) if id_ not in kept])
        remover.restate(list(kept), lambda state: citations.without(state, {self.ids.run_id}))
        self._read_to = head

    def _delete_passages(self) -> None:
        """Deletes the passages and clues of these scopes that no record uses, such as those that a stopped job left."""
        self._digests |= tables.scope_digests(self._realm_id, {self.ids, *tables.scopes(self._realm_id, self.ids)})
        within = sql("scope_digest = ANY(%s::uuid[])", list(self._digests)).condition
        keys = list(tables.unused_passages().filter(within).values_list("key", flat=True))
        for batch in self.progress.batches("passages", keys):
            with self.progress.step() as removed:
                projection.lock_head(self._realm_id)
                removed += tables.delete_passages(batch)
        self._delete(Clue.objects.filter(within, _HAS_NO_MEMORY))

    def _trim_continued_conversations(self, before: datetime) -> None:
        """Clears the summary and the marks of erased messages from each conversation that has later messages."""
        old = Conversation.objects.filter(realm_id=self._realm_id, created_at__lt=before, **self.ids.ids)
        for id_, digest in old.values_list("id", "scope_digest"):
            with self.progress.step() as removed:
                transcript.lock_scope(digest)
                kept = Message.objects.filter(thread=id_).values("position")
                marks = tables.delete(Mark.objects.filter(thread=id_).exclude(position__in=kept))
                if marks:
                    old.filter(id=id_).update(summary=None, summed_up_to=0, summary_omits=[], path=None, pair=None)
                removed += marks


def _older(rows: QuerySet[Any], before: datetime | None) -> QuerySet[Any]:
    """Returns the rows that were written before that time.

    A row with no time of its own is as old as its parent or its memory, and otherwise counts as old.
    """
    if before is None:
        return rows
    if written_at := tables.written_at(rows.model):
        return rows.filter(**{f"{written_at}__lt": before})
    return rows.filter(_HAS_NO_MEMORY) if tables.has(rows.model, "memory_id") else rows
