"""Takes an erased user, agent or run out of a project's snapshots, exports and uploaded archives."""

import io
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any
from uuid import UUID

from django.db import transaction

from keepwell.core.scope import Scope
from keepwell.memories.state import State
from keepwell.projects.models import Project
from keepwell.transfer import files, identity
from keepwell.transfer.archive import Manifest, Reader, Unreadable, Writer
from keepwell.transfer.models import SnapshotMemory, StoredFile
from keepwell.transfer.omitting import Omission
from keepwell.transfer.records import DOCUMENTS, PARTS, Part

Purpose = StoredFile.Purpose


def erase(project_id: UUID, ids: Scope, checkpoint: Callable[[], None]) -> dict[str, int]:
    """Call once the tombstone is committed, and before the other stores are swept.

    This waits for any batch that is being loaded, and later batches see the tombstone.
    """
    workspace_id = Project.objects.get(id=project_id).workspace_id
    stored = StoredFile.objects.filter(realm_id=project_id)
    # An export is spared only if it is of somebody else.
    exports = stored.filter(purpose=Purpose.EXPORT, **{f"{name}__in": ("", id_) for name, id_ in ids.ids.items()})
    counts = {"exports": files.drop(workspace_id, exports), "snapshots": 0, "uploaded_archives": 0}
    counts["uploaded_archives"] += files.drop(workspace_id, stored.filter(**ids.ids))
    SnapshotMemory.objects.filter(realm_id=project_id, **ids.ids).delete()
    for file_id, purpose in list(stored.exclude(purpose=Purpose.EXPORT).exclude(path="").values_list("id", "purpose")):
        store = "snapshots" if purpose == Purpose.SNAPSHOT else "uploaded_archives"
        counts[store] += _rewrite(workspace_id, file_id, ids, checkpoint)
    files.remove_strays(workspace_id, project_id)
    return counts


def _rewrite(workspace_id: UUID, file_id: UUID, ids: Scope, checkpoint: Callable[[], None]) -> bool:
    """Whether it held any of their records."""

    def carries(scope: Scope) -> bool:
        return ids.ids.items() <= scope.ids.items()

    rows = StoredFile.objects.filter(id=file_id)
    while row := rows.first():
        with tempfile.TemporaryFile() as file:
            try:
                with files.opened(row) as reader:
                    omission = Omission.of(reader, carries, checkpoint) if ids.run_id else Omission(carries)
                    manifest = _copy(reader, file, omission, checkpoint)
            except Unreadable:
                # It could never be loaded, and nobody can tell whose records it holds.
                return bool(files.drop(workspace_id, rows))
            # An upload is replaced even so, since it may hold bytes that belong to none of its parts.
            changed = manifest != reader.manifest
            if not changed and row.purpose == Purpose.SNAPSHOT:
                return False
            with transaction.atomic():
                files.take_turn(workspace_id)
                if rows.filter(path=row.path).exists():  # or another erasure was here meanwhile
                    row.counts = manifest.counts
                    files.keep(workspace_id, row, file)
                    _omit_memories(row, omission)
                    return changed
    return False


def _omit_memories(snapshot: StoredFile, omission: Omission) -> None:
    held = SnapshotMemory.objects.filter(snapshot=snapshot)
    held.filter(lineage__in=[identity.lineage(id_) for id_ in omission.dropped]).delete()
    for one in held.filter(lineage__in=[identity.lineage(id_) for id_ in omission.citing]):
        one.state = omission.cleaned(State.model_validate(one.state)).model_dump(mode="json")
        one.save(update_fields=["state"])


def _copy(reader: Reader, file: IO[bytes], omission: Omission, checkpoint: Callable[[], None]) -> Manifest:
    def others(part: Part[Any]) -> Iterator[tuple[bytes, Any]]:
        for number, (line, record) in enumerate(reader.read(part)):
            if number % 500 == 0:
                checkpoint()
            if omission.keeps(record):
                yield omission.cleaned_line(line, record), record

    with Writer(file) as writer:
        for part in PARTS:
            writer.add(part, (line for line, _ in others(part)))
        for _, document in others(DOCUMENTS):
            writer.add_original(document.version_id, io.BytesIO(reader.original(document)))
        about = dict(reader.manifest)
        if reader.manifest.only and omission.erased(reader.manifest.only.scope):
            about["only"] = {}
        return writer.finish(about)
