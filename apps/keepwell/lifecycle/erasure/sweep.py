"""One pass over a project, which removes all that carries some ids. It may be stopped anywhere, and repeated."""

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
from keepwell.lifecycle.erasure import contributions, quotes, tables, traces
from keepwell.lifecycle.erasure.forgetting import Forgetting
from keepwell.lifecycle.erasure.tally import Tally
from keepwell.lifecycle.importing import erasing as importing
from keepwell.lifecycle.transfer import erasing as transfer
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
# Where later records stay, so do the older rows that they need.
_UNNEEDED: dict[tables.Table, Any] = {
    Conversation: ~Exists(Message.objects.filter(thread=OuterRef("id"))),
    Document: ~Exists(Version.objects.filter(document=OuterRef("id"))),
    Theme: sql("NOT EXISTS (SELECT FROM memories_memory m WHERE m.id = ANY(members))").condition,
}


@dataclass
class Sweep:
    actor: Actor
    ids: Scope
    tally: Tally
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
        """Revokes the keys that are bound to the ids, and takes their jobs' claims away."""
        keys = _older(Key.objects.filter(project_id=self._realm_id, **self.ids.ids), before)
        erased = ERASED_USER if self._is_whole_user else "erased "
        with self.tally.step() as removed:
            # With its ids blank the key would be unbound, so its digest goes too.
            removed["keys"] += keys.update(
                digest=Concat(Value(erased), Cast(F("id"), TextField()), output_field=TextField()),
                revoked_at=Coalesce("revoked_at", Now()),
                name="",
                namespaces=[],
                **dict.fromkeys(ID_NAMES, ""),
            )
        with self.tally.step():
            runner.end(self._own(Operation, before).filter(status__in=OPEN), Operation.Status.CANCELLED)

    def archives(self) -> None:
        """Snapshots, exports and files that wait to be imported, whenever they were made."""
        for stage, erase in (("archives", transfer.erase), ("imports", importing.erase)):
            self.tally.report(stage, 0, 1)
            counts = erase(self._realm_id, self.ids, self.tally.checkpoint)
            with self.tally.step() as removed:
                removed.update(counts)

    def run(self, before: datetime | None = None) -> bool:
        """With `before`, what was written later stays. Says whether anything was found."""
        counted = self.tally.counts.total()
        self.stop_writers(before)
        self._passages()
        self._operations(before)
        self._memories(before)
        if self._is_whole_user:
            contributions.erase(self.actor, self.ids.user_id, self.tally, before)
        for table in tables.scoped():
            if table not in (Memory, Operation):
                self._drain(self._own(table, before))
        if before:
            self._continued_conversations(before)
        self._passages()
        replies = StoredReply.objects.filter(mentions__contains=[self.ids.digest(self._realm_id)])
        with self.tally.step() as removed:
            removed[tables.store_of(StoredReply)] += idempotency.blank(_older(replies, before))
        return self.tally.counts.total() > counted

    def _own(self, table: tables.Table, before: datetime | None) -> QuerySet[Any]:
        rows = tables.rows(table, realm_id=self._realm_id, **self.ids.ids)
        return _older(rows, before).filter(_UNNEEDED.get(table, Q())) if before else rows

    def _drain(self, rows: QuerySet[Any]) -> None:
        tables.drain(self.tally, self.actor.workspace_id, rows)

    def _operations(self, before: datetime | None) -> None:
        """Also those of a wider scope: one that was asked about the ids goes, and a report on them is edited."""
        self._drain(self._own(Operation, before))
        spelt = to_json(list(self.ids.ids.values())[-1]).decode()
        naming = sql("strpos(concat(payload, result), %s) > 0", spelt)
        wider = _older(Operation.objects.filter(naming.condition, realm_id=self._realm_id), before)
        asked = [
            id_
            for id_, payload in wider.values_list("id", "payload").iterator()
            if any(self._carried_by(scope.ids) for scope in tombstones.scopes_in(payload))
        ]
        self._drain(Operation.objects.filter(id__in=asked))
        quotes.scrub(self.tally, wider, self._carried_by)

    def _carried_by(self, part: JsonObject) -> bool:
        return all(part.get(name) == value for name, value in self.ids.ids.items())

    def _memories(self, before: datetime | None) -> None:
        head = Head.objects.filter(realm_id=self._realm_id).values_list("number", flat=True).first() or 0
        found = traces.find(self._realm_id, self.ids, before=before, after_entry=self._read_to)
        rows = self._own(Memory, before).values_list("id", flat=True)
        history = partial(traces.history, self._realm_id)
        kept = {id_ for id_ in found.citing if citations.stands_without(history(id_), {self.ids.run_id})}
        forgetting = Forgetting(self.actor, self._realm_id, self.tally, "erased")
        forgetting.forget([id_ for id_ in dict.fromkeys([*found.own, *rows, *found.citing]) if id_ not in kept])
        forgetting.restate(list(kept), lambda state: citations.without(state, {self.ids.run_id}))
        self._read_to = head

    def _passages(self) -> None:
        """A job may have stored passages that no record uses."""
        self._digests |= tables.scope_digests(self._realm_id, {self.ids, *tables.scopes(self._realm_id, self.ids)})
        within = sql("scope_digest = ANY(%s::uuid[])", list(self._digests)).condition
        keys = list(tables.unused_passages().filter(within).values_list("key", flat=True))
        for batch in self.tally.batches("passages", keys):
            with self.tally.step() as removed:
                projection.lock_head(self._realm_id)
                removed += tables.delete_passages(batch)
        self._drain(Clue.objects.filter(within, _HAS_NO_MEMORY))

    def _continued_conversations(self, before: datetime) -> None:
        """One that has later messages stays, without what it kept of the earlier ones."""
        old = Conversation.objects.filter(realm_id=self._realm_id, created_at__lt=before, **self.ids.ids)
        for id_, digest in old.values_list("id", "scope_digest"):
            with self.tally.step() as removed:
                transcript.lock_scope(digest)
                kept = Message.objects.filter(thread=id_).values("position")
                if marks := tables.delete(Mark.objects.filter(thread=id_).exclude(position__in=kept)):
                    old.filter(id=id_).update(summary=None, summed_up_to=0, summary_omits=[], path=None, pair=None)
                removed += marks


def _older(rows: QuerySet[Any], before: datetime | None) -> QuerySet[Any]:
    """A row that does not say when it was written is as old as its parent or its memory, or else counts as old."""
    if before is None:
        return rows
    if written_at := tables.written_at(rows.model):
        return rows.filter(**{f"{written_at}__lt": before})
    return rows.filter(_HAS_NO_MEMORY) if tables.has(rows.model, "memory_id") else rows
