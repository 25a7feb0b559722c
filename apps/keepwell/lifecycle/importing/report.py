"""Reports an import's outcome: its counts, and the rows that gave no memory."""

from typing import Literal, Self
from uuid import UUID

from django.db.models import Count, QuerySet
from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import NotFound
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.importing import uploads
from keepwell.lifecycle.importing.models import Import, Row
from keepwell.operations import control

PROBLEMS_IN_RESULT = 100


class RowProblem(BaseModel):
    line: int
    """Where the row starts in the file."""
    row: int
    """Its place among the file's rows, from 1, which tells apart those on one line."""
    result: Literal["bad", "refused", "skipped"]
    cause: str

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls.model_validate({"line": row.line, "row": row.number, "result": row.result, "cause": row.cause})


def problems(actor: Actor, import_id: UUID) -> QuerySet[Row]:
    actor.require(Role.ADMIN, "Reading an import's report")
    if not Import.objects.filter(operation=control.get(actor, import_id)).exists():
        raise NotFound("There is no such import, or its report is no longer kept.")
    return Row.objects.filter(source_id=import_id).exclude(cause="").order_by("number")


def conclude(import_id: UUID) -> JsonObject:
    """Returns the operation's result, and deletes all staged rows but those with a problem."""
    # The lock lasts until the result is committed, so that an erasure finds the sample in one place or the other.
    with uploads.locked(import_id):
        source = Import.objects.get(pk=import_id)
        Import.objects.filter(pk=import_id).update(sample=None)
    rows = Row.objects.filter(source_id=import_id)
    counts = dict.fromkeys(Row.Result.values, 0) | dict(rows.values_list("result").annotate(Count("id")))
    rows.filter(cause="").delete()
    rows.exclude(slot=None).update(content=None, slot=None, digest=None)
    return {
        "dry_run": source.dry_run,
        "rows": source.rows,
        **counts,
        "erased": source.rows - sum(counts.values()),
        "redactions": source.redactions,
        "encoding": source.encoding or None,
        "sample": source.sample,
        "problems": [RowProblem.of(row).model_dump() for row in rows.order_by("number")[:PROBLEMS_IN_RESULT]],
    }
