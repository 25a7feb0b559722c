"""Finds a workspace's tables by their columns, and deletes rows together with what depends on them."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.db.models import Exists, ForeignKey, Model, OuterRef, QuerySet

from keepwell.core import storage
from keepwell.core.rows import ScopedRow
from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.sql import sql
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.operations import idempotency
from keepwell.operations.models import StoredReply
from keepwell.store.passages.models import Passage
from keepwell.writing.conversations import transcript
from keepwell.writing.conversations.models import Conversation, Message
from keepwell.writing.documents import originals
from keepwell.writing.documents.models import Chunk, Document, Version

Table = type[Model]

_LISTED_AT_ONCE = 100_000
_STORES = {
    "memories.Entry": "ledger_entries",
    "memories.Memory": "memory_revisions",
    "documents.Version": "document_versions",
    "work.Work": "working_states",
    "work.Revision": "working_state_revisions",
    "consolidation.Watched": "watched_memories",
    "importing.Row": "import_rows",
    "importing.Receipt": "import_receipts",
    "transfer.SnapshotMemory": "snapshot_memories",
    "operations.StoredReply": "stored_replies",
}


def of_workspace() -> list[Table]:
    """Returns a workspace's tables. Those with a foreign key come first, so that no cascade outgrows its batch."""
    found = [table for app in apps.get_app_configs() if app.name in settings.TENANT_APPS for table in app.get_models()]
    return sorted(found, key=lambda table: not any(field.is_relation for field in table._meta.fields))


def having(column: str) -> list[Table]:
    return [table for table in of_workspace() if has(table, column)]


def has(table: Table, column: str) -> bool:
    return any(field.attname == column for field in table._meta.fields)


def written_at(table: Table) -> str | None:
    """Returns the lookup of the table's `created_at`, or of that of its parent row."""
    if has(table, "created_at"):
        return "created_at"
    for field in table._meta.fields:
        if isinstance(field, ForeignKey) and not field.null and (lookup := written_at(field.target_field.model)):
            return f"{field.name}__{lookup}"
    return None


def scoped() -> list[Table]:
    return [table for table in of_workspace() if issubclass(table, ScopedRow)]


def rows(table: Table, **conditions: object) -> QuerySet[Any]:
    return table._base_manager.filter(**conditions)


def store_of(table: Table) -> str:
    """Returns the name under which a receipt counts the table's rows."""
    return _STORES.get(table._meta.label) or str(table._meta.verbose_name_plural).replace(" ", "_")


def scopes(realm_id: UUID, ids: Scope = Scope()) -> set[Scope]:
    """Returns every scope that carries these ids and has a row in some table."""
    return {
        Scope(*columns)
        for table in scoped()
        for columns in rows(table, realm_id=realm_id, **ids.ids).values_list(*ID_NAMES, "shared").order_by().distinct()
    }


def scope_digests(realm_id: UUID, of: Iterable[Scope]) -> set[UUID]:
    """Returns the digests of the scopes, and of the same scopes without their run, where a run's jobs write too."""
    return {one.digest(realm_id) for scope in of for one in (scope, replace(scope, run_id=""))}


def delete(found: QuerySet[Any]) -> Counter[str]:
    _, by_table = found.only("pk").delete()
    return Counter({store_of(apps.get_model(label)): count for label, count in by_table.items()})


def delete_in_batches(progress: RemovalProgress, workspace_id: UUID, found: QuerySet[Any]) -> None:
    """Deletes these rows in batches, with their files, their passages and the stored replies that name them."""
    while True:
        listed = list(found.order_by().values_list("pk", flat=True)[:_LISTED_AT_ONCE])
        for batch in progress.batches(store_of(found.model), listed):
            with progress.step() as removed:
                removed += _delete_batch(workspace_id, found.filter(pk__in=batch))
        if len(listed) < _LISTED_AT_ONCE:
            return


def unused_passages() -> QuerySet[Passage]:
    return Passage.objects.filter(*(~Exists(rows(one, passage_key=OuterRef("key"))) for one in having("passage_key")))


def delete_passages(keys: Iterable[UUID]) -> Counter[str]:
    """Deletes the passages with these keys, unless a record still uses them."""
    return delete(unused_passages().filter(sql("key = ANY(%s::uuid[])", list(set(keys))).condition))


def blank_replies(named: Collection[UUID]) -> Counter[str]:
    replies = StoredReply.objects.filter(sql("mentions && %s::uuid[]", list(named)).condition)
    return Counter({store_of(StoredReply): idempotency.blank(replies) if named else 0})


def _delete_batch(workspace_id: UUID, batch: QuerySet[Any]) -> Counter[str]:
    """Deletes rows under the locks that the table's writers take, so that none saves a row that it read before."""
    table = batch.model
    removed = Counter[str]()
    if table in (Conversation, Message):
        for digest in sorted(set(batch.values_list("scope_digest", flat=True))):
            transcript.lock_scope(digest)
    if table is Version:
        documents = Document.objects.filter(id__in=batch.values("document")).order_by("id")
        list(documents.select_for_update().only("id"))  # evaluating the query takes the locks
    ids = list(batch.order_by("pk").select_for_update().values_list("pk", flat=True))
    batch = rows(table, pk__in=ids)
    keys = list(batch.values_list("passage_key", flat=True)) if has(table, "passage_key") else []
    if table is Version:
        keys = list(Chunk.objects.filter(version__in=ids).values_list("passage_key", flat=True))
        # The files go before the commit, since after a crash only the row could lead to its file.
        for version in batch.only("realm_id"):
            storage.remove(originals.path_of(workspace_id, version))
            removed["files"] += 1
    removed += delete(batch)
    return removed + delete_passages(keys) + blank_replies([id_ for id_ in ids if isinstance(id_, UUID)])
