"""Replaces a stored archive with a copy that lacks some records."""

import io
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any
from uuid import UUID

from django.db import transaction

from keepwell.lifecycle.transfer import files, identity
from keepwell.lifecycle.transfer.archive import Manifest, Reader, Writer
from keepwell.lifecycle.transfer.models import SnapshotMemory, StoredFile
from keepwell.lifecycle.transfer.omitting import Omission
from keepwell.lifecycle.transfer.records import DOCUMENTS, PARTS, Part
from keepwell.store.memories.state import State


def rewrite(
    workspace_id: UUID,
    file_id: UUID,
    omission_for: Callable[[Reader], Omission | None],
    checkpoint: Callable[[], None],
) -> bool:
    """Rewrites a stored archive, and returns whether it held anything to omit.

    `omission_for` returns None if it can tell that there is nothing.
    """
    rows = StoredFile.objects.filter(id=file_id)
    while row := rows.first():
        with tempfile.TemporaryFile() as file:
            with files.opened(row) as reader:
                omission = omission_for(reader)
                if omission is None:
                    return False
                manifest = _copy(reader, file, omission, checkpoint)
            # An upload is replaced even if unchanged, since it may hold bytes that belong to none of its parts.
            changed = manifest != reader.manifest
            if not changed and row.purpose == StoredFile.Purpose.SNAPSHOT:
                return False
            with transaction.atomic():
                files.lock_transfers(workspace_id)
                if rows.filter(path=row.path).exists():  # otherwise another rewrite came first, so try again
                    row.counts = manifest.counts
                    files.save(workspace_id, row, file)
                    _omit_memories(row, omission)
                    return changed
    return False


def _omit_memories(snapshot: StoredFile, omission: Omission) -> None:
    memories = SnapshotMemory.objects.filter(snapshot=snapshot)
    memories.filter(lineage__in=[identity.lineage(id_) for id_ in omission.dropped]).delete()
    for one in memories.filter(lineage__in=[identity.lineage(id_) for id_ in omission.edited]):
        one.state = omission.cleaned(State.model_validate(one.state)).model_dump(mode="json")
        one.save(update_fields=["state"])


def _copy(reader: Reader, file: IO[bytes], omission: Omission, checkpoint: Callable[[], None]) -> Manifest:
    def kept(part: Part[Any]) -> Iterator[tuple[bytes, Any]]:
        for number, (line, record) in enumerate(reader.read(part)):
            if number % 500 == 0:
                checkpoint()
            if omission.keeps(record):
                yield omission.cleaned_line(line, record), record

    with Writer(file) as writer:
        for part in PARTS:
            writer.add(part, (line for line, _ in kept(part)))
        for _, document in kept(DOCUMENTS):
            writer.add_original(document.version_id, io.BytesIO(reader.original(document)))
        about = dict(reader.manifest)
        if reader.manifest.only and omission.erased(reader.manifest.only.scope):
            about["only"] = {}
        return writer.finish(about)
