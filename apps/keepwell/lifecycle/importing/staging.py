"""Reads an import's file into redacted rows, and puts those in the order in which they will be stored."""

import json
from collections import Counter
from collections.abc import Callable
from itertools import islice
from uuid import UUID, uuid5

from django.db import connection

from keepwell.core import storage
from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict, Forbidden, Invalid
from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.lifecycle.importing import reading, uploads
from keepwell.lifecycle.importing.interpreting import Skipped, cause_of, proposal
from keepwell.lifecycle.importing.models import Import, Row
from keepwell.lifecycle.importing.options import ImportOptions
from keepwell.lifecycle.importing.records import Record, UnusableRow
from keepwell.store.actions import creating
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.verdicts import Rulebook

BATCH = 200

# Numbers the rows in storing order. Rows that compete for one slot come together, oldest first. Otherwise the file's
# order stands.
_ORDER = """
    UPDATE importing_row SET turn = placed.turn, occurrence = placed.occurrence FROM (
        SELECT id, occurrence, row_number() OVER (ORDER BY first, said_at NULLS LAST, number) AS turn FROM (
            SELECT id, said_at, number, min(number) OVER (PARTITION BY slot) AS first,
                   row_number() OVER (PARTITION BY digest ORDER BY number) AS occurrence
            FROM importing_row WHERE source_id = %(import_id)s AND result = ''
        ) AS waiting
    ) AS placed WHERE importing_row.id = placed.id
"""


def stage(actor: Actor, import_id: UUID, progress: Callable[[int, int], None]) -> None:
    """Reads the file into rows, from where an earlier attempt stopped, and then removes the file.

    The job and an erasure may both be doing this at once. `progress` is given bytes.
    """
    path = uploads.path_of(actor.workspace_id, actor.project_id, import_id)
    with uploads.locked(import_id):
        source = _unstaged(import_id)
        file = source and storage.opened(path)
    if source and file:
        options = ImportOptions.model_validate(source.options)
        options = options.model_copy(update={"user_id": options.user_id or actor.bound.user_id or None})
        rulebook = rulebook_of(actor)
        with file:
            size = file.seek(0, 2)
            file.seek(0)
            records, encoding = reading.read(file, options, lambda: progress(0, size))
            numbered = islice(enumerate(records, 1), source.rows, None)
            rows = (_row(actor, rulebook, options, number, record) for number, record in numbered)
            while batch := list(islice(rows, BATCH)):
                progress(size if file.closed else file.tell(), size)
                _save(import_id, batch)
        with uploads.locked(import_id), connection.cursor() as cursor:
            if _unstaged(import_id):
                cursor.execute(_ORDER, {"import_id": import_id})
                Import.objects.filter(pk=import_id).update(staged=True, encoding=encoding or "")
    uploads.discard(import_id, path)


def _unstaged(import_id: UUID) -> Import | None:
    source = Import.objects.filter(pk=import_id, staged=False).first()
    if source and source.options is None:
        raise Conflict("The file was removed when this import stopped; send it again.", code="upload_removed")
    return source


def _save(import_id: UUID, batch: list[tuple[Row, Counter[str]]]) -> None:
    with uploads.locked(import_id):
        if source := _unstaged(import_id):
            new = [(row, found) for row, found in batch if row.number > source.rows]
            for row, found in new:
                row.source = source
                source.rows = row.number
                source.redactions = Counter(source.redactions) + found
            Row.objects.bulk_create(row for row, _ in new)
            source.save(update_fields=["rows", "redactions"])


def _row(
    actor: Actor, rulebook: Rulebook, options: ImportOptions, number: int, record: Record | UnusableRow
) -> tuple[Row, Counter[str]]:
    """Returns the record's row, and the counts of the secrets that were redacted from it."""

    def unusable_row(result: str, cause: str) -> tuple[Row, Counter[str]]:
        nobody = scope_columns(actor.project_id, Scope())
        cause = f"Sheet {record.sheet}: {cause}" if record.sheet else cause
        return Row(**nobody, number=number, line=record.line, result=result, cause=cause), Counter()

    if isinstance(record, UnusableRow):
        return unusable_row(Row.Result.SKIPPED if record.skipped else Row.Result.BAD, record.cause)
    try:
        proposed = proposal(record, options)
        draft = creating.draft(actor, rulebook, proposed.memory)
    except Skipped as error:
        return unusable_row(Row.Result.SKIPPED, error.detail)
    except Invalid as error:
        return unusable_row(Row.Result.BAD, cause_of(error))
    except Forbidden as error:
        return unusable_row(Row.Result.REFUSED, error.detail)
    state = draft.state
    realm_id = actor.realm_of(draft.state.scope)
    content = proposed.model_copy(update={"memory": draft.content}).model_dump(mode="json", exclude_none=True)
    # The digest is of the memory once the defaults are applied, so that a row has the same one in any format.
    meaning = state.model_dump(
        mode="json", include={"kind", "namespace", "key", "text", "value", "episode", "procedure"}
    )
    meaning |= state.model_dump(mode="json", include={"relations", "metadata", "origin", "confidence", "expires_at"})
    meaning["at"] = draft.content.timestamp and draft.content.timestamp.timestamp()
    row = Row(
        **scope_columns(actor.project_id, state.scope),
        number=number,
        line=record.line,
        content=content,
        said_at=draft.content.timestamp,
        slot=proposed.dated(state).slot(realm_id),
        digest=uuid5(state.scope.digest(realm_id), json.dumps(meaning, sort_keys=True)),
    )
    return row, Counter(draft.redactions)
