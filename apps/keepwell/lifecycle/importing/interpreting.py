"""Converts a record of a file into the memory that it proposes."""

import json
import math
import re
from contextlib import suppress
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from keepwell.core.errors import Invalid, KeepwellError
from keepwell.core.scope import ID_NAMES
from keepwell.core.shapes import JsonObject, parse
from keepwell.core.storable import read_json, require_storable
from keepwell.lifecycle.importing import field_names
from keepwell.lifecycle.importing.options import IGNORE, METADATA, ImportOptions
from keepwell.lifecycle.importing.records import Record
from keepwell.lifecycle.importing.timestamps import UnclearTimestamp, read_timestamp
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories.state import State

_OCCURRED = ("occurred_start", "occurred_end")
_STRUCTURES = ("metadata", "episode", "procedure", "relations", "entities")
_NULLS = ("NULL", "\\N", "#N/A")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Proposal(BaseModel):
    memory: NewMemory
    occurred: tuple[date | None, date | None] | None = None
    """The dates of a row that Keepwell exported. They are kept, since they may come from more than the text."""

    def dated(self, state: State) -> State:
        return state.but(**dict(zip(_OCCURRED, self.occurred, strict=True))) if self.occurred else state


class Skipped(KeepwellError):
    """The row is valid, but is not a memory to import."""


def proposal(record: Record, options: ImportOptions) -> Proposal:
    targets = field_names.targets(record.members, options.columns)
    from_keepwell = "status" in targets.values()
    fields: dict[str, Any] = {}
    extra: JsonObject = {}
    for name, value in record.members.items():
        target = targets[name]
        null_words = bool(record.delimiter) and not from_keepwell and target != "text"
        if target == IGNORE or _is_empty(value, null_words=null_words):
            continue
        if target in ID_NAMES and isinstance(value, str) and value.isspace():
            continue
        if isinstance(value, str) and _UNDECODED.search(value):
            raise Invalid("The row has bytes that are not text in the file's encoding; name that in `encoding`.")
        if target.startswith(METADATA):
            is_list = record.delimiter and name == "categories"
            _add_metadata(extra, target.removeprefix(METADATA), _cell_value(str(value), ",") if is_list else value)
        elif target in fields:
            raise Invalid.field(target, "is given by two columns")
        else:
            fields[target] = _field_value(target, value, record, options)
    _require_in_force(fields.pop("status", None), fields.get("kind"), record)
    occurred = [fields.pop(name, None) for name in _OCCURRED]
    if extra:
        metadata = fields.setdefault("metadata", {})
        if isinstance(metadata, dict):
            for name, value in extra.items():
                _add_metadata(metadata, name, value)
    if record.listed_user is not None:
        fields.setdefault("user_id", _field_value("user_id", record.listed_user, record, options))
    require_storable(fields)
    defaults = options.model_dump(include={"namespace", "origin"}, exclude_none=True)
    scope = _scope(fields, options, needs_user=_needs_user(record, targets, options))
    memory = parse(NewMemory, defaults | fields | scope)
    return Proposal(memory=memory, occurred=tuple(occurred) if set(_OCCURRED) <= set(targets.values()) else None)


def cause_of(error: KeepwellError) -> str:
    """Returns the error's causes without the path below each field, since the names there come from the file."""
    causes = (f"{name.partition('.')[0]}: {problems[0]}" for name, problems in error.fields.items())
    return "; ".join(dict.fromkeys(causes)) or error.detail


def _needs_user(record: Record, targets: dict[str, str], options: ImportOptions) -> bool:
    """Returns whether the row must name a user, as it must if it has a column for one.

    Rows from Keepwell and Mem0 are exempt, since they leave it empty for an agent's own memory.
    """
    from_mem0 = field_names.MEM0_ID in targets.values() and not record.delimiter
    has_user_column = "user_id" in (*targets.values(), *options.columns.values())
    return has_user_column and not from_mem0 and not field_names.is_own(record.members)


def _scope(fields: JsonObject, options: ImportOptions, *, needs_user: bool) -> JsonObject:
    """Returns the row's scope. Each id that was given with the file applies unless the row has its own."""
    given = options.scope.ids
    ids = given | {name: fields[name] for name in ID_NAMES if name in fields}
    if "shared" in fields:
        if given:
            raise Invalid.field("shared", f"would take the row away from the import's {' and '.join(given)}")
        return ids
    if not ids:
        return {"shared": options.shared}
    if needs_user and "user_id" not in ids:
        raise Invalid.field("user_id", "is blank, which would show the row to other users; fill it in, or give one")
    return ids


def _is_empty(value: object, *, null_words: bool) -> bool:
    return value in (None, "") or (isinstance(value, float) and math.isnan(value)) or (null_words and value in _NULLS)


def _add_metadata(metadata: JsonObject, name: str, value: object) -> None:
    """Adds a value to the metadata. If the name has another value already, underscores are appended to it."""
    while metadata.setdefault(name, value) != value:
        name += "_"


def _require_in_force(status: object, kind: object, record: Record) -> None:
    if status in ("pending", "superseded", "deleted") or record.members.get("replaced_by"):
        raise Skipped("It was not in force where it came from: it was replaced, deleted or awaiting review.")
    if status and kind == "observation" and record.members.get("sources"):
        raise Skipped("An observation is not imported; consolidation draws it again from the memories.")


def _field_value(name: str, value: object, record: Record, options: ImportOptions) -> object:
    if name in ("timestamp", "expires_at", *_OCCURRED):
        try:
            moment = read_timestamp(str(value), options.date_order, ZoneInfo(options.time_zone))
        except UnclearTimestamp as problem:
            raise Invalid.field(name, str(problem)) from None
        return moment.date() if name in _OCCURRED else moment
    if not isinstance(value, str):
        return str(value) if name in (*ID_NAMES, "key") and type(value) is int else value
    if name in ID_NAMES and record.delimiter and re.fullmatch(r"\d[.,]\d+E\+\d\d", value):
        raise Invalid.field(name, "was rounded by a spreadsheet; format the column as text, and enter it again")
    if name in ("kind", "origin", "shared", "status"):
        return value.strip().lower()
    if name == "confidence":
        with suppress(ValueError):
            return float(value.replace(",", ".").removesuffix("%")) / (100 if value.endswith("%") else 1)
    if name in _STRUCTURES:
        try:
            return read_json(value, field=name)
        except Invalid:
            raise Invalid.field(name, "must be valid JSON, with each name once in an object") from None
    return _cell_value(value, record.delimiter) if name == "value" and record.delimiter else value


def _cell_value(text: str, delimiter: str) -> object:
    """Reads a cell as JSON where that loses nothing.

    So 1.10 and 007 stay text, and so does 1,234, which could be either of two numbers.
    """
    decimal_comma = delimiter != "," and re.fullmatch(r"-?\d+,(?!\d{3}\Z)\d+", text)
    if decimal_comma:
        written = text.replace(",", ".")
    elif text in ("TRUE", "FALSE"):
        written = text.lower()
    else:
        written = text
    try:
        value = read_json(written, field="value")
    except Invalid:
        return text
    return text if isinstance(value, float) and json.dumps(value) != written else value
