"""Takes purged memories out of a project's snapshots and exports.

The ledger says what was purged, and each file's row says up to which entry that is applied. So a crash loses nothing.
"""

import logging
import re
from collections.abc import Mapping, Set
from uuid import UUID

from django.db.models import Exists, OuterRef

from keepwell.core import storage
from keepwell.lifecycle.transfer import files, rewriting
from keepwell.lifecycle.transfer.archive import Reader
from keepwell.lifecycle.transfer.models import StoredFile
from keepwell.lifecycle.transfer.omitting import Omission
from keepwell.operations.models import Operation
from keepwell.store.memories.models import Entry, Head, Memory

logger = logging.getLogger(__name__)

Purpose = StoredFile.Purpose
LedgerPositions = dict[str, int]
"""An entry number for each ledger, by its realm's id."""

_CSV_ID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=,)")


def ledger_lengths(*realm_ids: UUID) -> LedgerPositions:
    heads = Head.objects.filter(realm_id__in=realm_ids)
    return {str(realm_id): number for realm_id, number in heads.values_list("realm_id", "number")}


def purged_between(start: Mapping[str, int], end: Mapping[str, int]) -> set[UUID]:
    """Returns the memories that were purged between two points, except those that an admin has imported again."""
    present = Memory.objects.filter(id=OuterRef("memory_id"), realm_id=OuterRef("realm_id"))
    purges = Entry.objects.filter(~Exists(present), action="purged")
    found = set[UUID]()
    for realm_id, last in end.items():
        first = start.get(realm_id, 0)
        if first < last:
            within = purges.filter(realm_id=realm_id, number__gt=first, number__lte=last)
            found.update(within.values_list("memory_id", flat=True))
    return found


def purge_files(workspace_id: UUID, project_id: UUID) -> None:
    """Takes newly purged memories out of each snapshot and export.

    An uploaded archive is left alone, since importing it is how an admin recovers a purged memory.
    """
    stored = StoredFile.objects.filter(realm_id=project_id).exclude(purpose=Purpose.UPLOAD).exclude(path="")
    for row in stored.defer("setup"):
        end = ledger_lengths(project_id, workspace_id) if row.includes_workspace else ledger_lengths(project_id)
        if end == row.purged_to:
            continue
        try:
            if purged := purged_between(row.purged_to, end):
                _purge(workspace_id, row, purged)
        except Exception:
            logger.exception("Purging could not reach the %s %s, and will try again", row.purpose, row.id)
        else:
            StoredFile.objects.filter(id=row.id).update(purged_to=end)


def _purge(workspace_id: UUID, row: StoredFile, purged: Set[UUID]) -> None:
    def omission_for(reader: Reader) -> Omission | None:
        omission = Omission.of(reader, lambda _scope: False, lambda: None, purged=purged)
        return omission if omission.dropped else None

    rows = StoredFile.objects.filter(id=row.id)
    if row.format == "csv":
        if _lists_any(row, purged):
            files.delete(workspace_id, rows)
    elif rewriting.rewrite(workspace_id, row.id, omission_for, lambda: None) and row.purpose == Purpose.EXPORT:
        # A client may check its download against the result of the export's operation.
        for summary in rows.values("counts", "size", "sha256"):
            result = {"export_id": str(row.id), **summary}
            Operation.objects.filter(id=row.id, result__isnull=False).update(result=result)


def _lists_any(spreadsheet: StoredFile, memory_ids: Set[UUID]) -> bool:
    """Returns whether a CSV export holds one of the memories. Each of its records begins with a memory's id."""
    with storage.opened(spreadsheet.path) as file:
        matches = map(_CSV_ID.match, file)
        return any(match and UUID(match[0].decode()) in memory_ids for match in matches)
