"""Removes memories for good: their rows, the rows that refer to them, and the content of their ledger entries."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from keepwell.core.actor import Actor, Origin
from keepwell.core.sql import sql
from keepwell.lifecycle.erasure import operation_results, tables
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.lifecycle.transfer import files
from keepwell.operations.models import Operation
from keepwell.store.actions import purging
from keepwell.store.memories import projection
from keepwell.store.memories.models import CURRENT, Entry, Memory, Naming
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.models import Decision
from keepwell.writing.consolidation.models import Theme, Watermark


@dataclass(frozen=True)
class MemoryRemover:
    actor: Actor
    realm_id: UUID
    progress: RemovalProgress
    action: str
    """The action that the ledger records: "erased" or "purged"."""

    def remove(self, memory_ids: Sequence[UUID], *, still: Q | None = None) -> None:
        """Removes the memories in batches, each of which takes the ledger's lock anew.

        With `still`, a memory is removed only if it still matches that condition once the lock is held.
        """
        if not memory_ids:
            return
        users = {user for batch in self.progress.batches("finding", memory_ids) for user in self._user_ids(batch)}
        # This comes first, since after a crash nothing would say which memories these were.
        self._remove_quotes(users, memory_ids)
        for batch in self.progress.batches("memories", memory_ids):
            with self.progress.step() as removed:
                # A batch of a snapshot that is being loaded finishes first, and its next batch sees this removal.
                files.lock_transfers(self.actor.workspace_id)
                projection.lock_head(self.realm_id)
                due = list(self._rows(batch).filter(still).values_list("id", flat=True)) if still else batch
                removed += self._remove_batch(due)

    def restate(self, memory_ids: Sequence[UUID], cleaned: Callable[[State], State]) -> None:
        """Keeps each memory as `cleaned` leaves it, and removes its history."""
        for batch in self.progress.batches("restated_memories", memory_ids):
            with self.progress.step() as removed:
                projection.lock_head(self.realm_id)
                states = [cleaned(State.model_validate(row)) for row in self._rows(batch).filter(CURRENT)]
                removed += self._restate(states)

    def _remove_batch(self, memory_ids: Collection[UUID]) -> Counter[str]:
        citing = self._observations_citing(memory_ids)
        # An observation that an admin rewrote stays, but loses its history, which quotes its evidence.
        vouched = [one for one in citing if one.origin == Origin.ADMIN and one.standing != Standing.DELETED]
        ids = {*memory_ids, *(one.id for one in citing if one not in vouched)}
        purging.detach(self.actor, self.realm_id, ids)
        removed_ids = set(map(str, ids))
        removed = self._restate(
            [
                one.but(sources=tuple(source for source in one.sources if source["id"] not in removed_ids))
                for one in vouched
            ]
        )
        # Consolidation adds no row that refers to a memory while this row is locked.
        Watermark.objects.select_for_update().get_or_create(realm_id=self.realm_id)
        themes = Theme.objects.filter(
            scope_digest__in=self._rows(ids).values("scope_digest"), members__overlap=list(ids)
        )
        removed += tables.delete(themes.filter(Q(observation_id=None) | Q(observation_id__in=ids)))
        for table in tables.having("memory_id"):
            if table not in (Entry, Decision):
                removed += tables.delete(tables.rows(table, memory_id__in=ids))
        removed["memories"] += self._rows(ids).filter(CURRENT).count()
        keys = self._passage_keys(ids)
        return removed + self._delete_history(ids) + tables.delete_passages(keys)

    def _restate(self, states: Sequence[State]) -> Counter[str]:
        if not states:
            return Counter()
        ids = [state.id for state in states]
        keys = self._passage_keys(ids)
        removed = self._delete_history(ids)
        purging.restate(self.actor, self.realm_id, states)
        return removed + tables.delete_passages(keys) + Counter(restated_memories=len(states))

    def _delete_history(self, memory_ids: Collection[UUID]) -> Counter[str]:
        rows = self._rows(memory_ids)
        removed = tables.delete(Naming.objects.filter(memory_row__in=rows.values("row"))) + tables.delete(rows)
        removed[tables.store_of(Entry)] += purging.empty(self.actor, self.realm_id, memory_ids, action=self.action)
        return removed + tables.blank_replies(memory_ids)

    def _observations_citing(self, memory_ids: Collection[UUID]) -> list[State]:
        cites = sql(
            """EXISTS (SELECT FROM jsonb_array_elements(sources) source
                       WHERE source->>'type' = 'memory' AND source->>'id' = ANY(%(ids)s))""",
            ids=list(map(str, memory_ids)),
        )
        scopes = set(self._rows(memory_ids).values_list("scope_digest", flat=True))
        citing = Memory.objects.filter(cites.condition, scope_digest__in=scopes, kind="observation")
        others = set(citing.values_list("id", flat=True)).difference(memory_ids)
        return [State.model_validate(row) for row in self._rows(others).filter(CURRENT)]

    def _remove_quotes(self, users: set[str], memory_ids: Collection[UUID]) -> None:
        """Takes the memories out of operations' results.

        One user's operations never quote another user's memories. Those of any project may quote the workspace's.
        """
        operations = Operation.objects.filter(sql("user_id = ANY(%s)", [*users, ""]).condition)
        if self.realm_id != self.actor.workspace_id:
            operations = operations.filter(realm_id=self.realm_id)
        operation_results.remove_quotes(self.progress, operations, operation_results.quoting_memories(memory_ids))

    def _rows(self, memory_ids: Collection[UUID]) -> QuerySet[Memory]:
        return Memory.objects.filter(realm_id=self.realm_id, id__in=memory_ids)

    def _user_ids(self, memory_ids: Collection[UUID]) -> set[str]:
        return set(self._rows(memory_ids).values_list("user_id", flat=True))

    def _passage_keys(self, memory_ids: Collection[UUID]) -> set[UUID]:
        return set(self._rows(memory_ids).values_list("passage_key", flat=True))
