"""Takes an erased user, agent or run out of a project's snapshots, exports and uploaded archives."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from uuid import UUID

from keepwell.core.scope import Scope
from keepwell.lifecycle.transfer import files, rewriting
from keepwell.lifecycle.transfer.archive import Reader, Unreadable
from keepwell.lifecycle.transfer.authors import Authors
from keepwell.lifecycle.transfer.models import SnapshotMemory, StoredFile
from keepwell.lifecycle.transfer.omitting import Omission
from keepwell.workspaces.projects.models import Project

Purpose = StoredFile.Purpose


def erase(project_id: UUID, ids: Scope, checkpoint: Callable[[], None]) -> dict[str, int]:
    """Removes the ids' records from the project's stored files, and returns the counts.

    Call it once the tombstone is committed, and before the other stores are swept. It waits for any batch that is being
    loaded, and later batches see the tombstone.
    """

    def carries(scope: Scope) -> bool:
        return ids.ids.items() <= scope.ids.items()

    workspace_id = Project.objects.get(id=project_id).workspace_id
    stored = StoredFile.objects.filter(realm_id=project_id)
    # An export is spared only if it is of somebody else.
    exports = stored.filter(purpose=Purpose.EXPORT, **{f"{name}__in": ("", id_) for name, id_ in ids.ids.items()})
    counts = {"exports": files.delete(workspace_id, exports), "snapshots": 0, "uploaded_archives": 0}
    counts["uploaded_archives"] += files.delete(workspace_id, stored.filter(**ids.ids))
    SnapshotMemory.objects.filter(realm_id=project_id, **ids.ids).delete()
    for file_id, purpose in list(stored.exclude(purpose=Purpose.EXPORT).exclude(path="").values_list("id", "purpose")):
        store = "snapshots" if purpose == Purpose.SNAPSHOT else "uploaded_archives"
        counts[store] += _rewrite(workspace_id, file_id, carries, checkpoint, of_run=bool(ids.run_id))
    files.remove_orphans(workspace_id, project_id)
    return counts


def erase_from_older(
    project_id: UUID, erased: Callable[[Scope], bool], before: datetime, *, of_run: bool
) -> dict[str, int]:
    """Does what `erase` does for files that came back with a backup, where only a digest of the ids is known."""
    workspace_id = Project.objects.get(id=project_id).workspace_id
    stored = StoredFile.objects.filter(realm_id=project_id, created_at__lt=before).exclude(path="")
    counts = Counter(exports=files.delete(workspace_id, stored.filter(purpose=Purpose.EXPORT)))
    for file_id, purpose in list(stored.values_list("id", "purpose")):
        store = "snapshots" if purpose == Purpose.SNAPSHOT else "uploaded_archives"
        counts[store] += _rewrite(workspace_id, file_id, erased, lambda: None, of_run=of_run)
    return +counts


def _rewrite(
    workspace_id: UUID, file_id: UUID, erased: Callable[[Scope], bool], checkpoint: Callable[[], None], *, of_run: bool
) -> bool:
    """Rewrites one archive, and returns whether it held any erased record. Only a run's erasure reads its ledger."""

    def omission_for(reader: Reader) -> Omission:
        omission = Omission.of(reader, erased, checkpoint) if of_run else Omission(erased)
        return omission.with_contributions(reader, Authors.of(reader, workspace_id, checkpoint))

    try:
        return rewriting.rewrite(workspace_id, file_id, omission_for, checkpoint)
    except Unreadable:
        # It could never be loaded, and nobody can tell whose records it holds.
        return bool(files.delete(workspace_id, StoredFile.objects.filter(id=file_id)))
