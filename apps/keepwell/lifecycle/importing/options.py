"""What a caller may say about a file of memories."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from keepwell.core.actor import Origin
from keepwell.core.shapes import Name, Scoped
from keepwell.core.storable import read_json
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.redaction.labels import Label

Format = Literal["csv", "xlsx", "json", "jsonl", "mem0"]
DateOrder = Literal["dmy", "mdy", "ymd"]

IGNORE = "ignore"
METADATA = "metadata."


def _mapping(given: object) -> object:
    return read_json(given, field="columns") if isinstance(given, str) else given


def _target(name: str) -> str:
    if name not in (*NewMemory.model_fields, IGNORE) and not name.startswith(METADATA):
        raise ValueError(f"must be {METADATA}NAME, {IGNORE}, or one of {', '.join(NewMemory.model_fields)}")
    return name


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("must be a time zone, such as Europe/Berlin") from None
    return name


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("must be an encoding, such as utf-8 or windows-1252") from None
    return name


class ImportOptions(Scoped):
    """Each id, the namespace and the origin are for rows that leave it out. `shared` is for rows with no id."""

    format: Format | None = None
    """Told from the content, unless given."""
    dry_run: bool = False
    """Count and report, but store no memory."""
    namespace: Label | None = None
    origin: Origin | None = None
    columns: Annotated[
        dict[Name, Annotated[Name, AfterValidator(_target)]],
        BeforeValidator(_mapping),
        WithJsonSchema({"type": "string"}),
    ] = Field(default_factory=dict)
    """JSON, from a name in the file to a memory's field, `metadata.NAME` or `ignore`."""
    date_order: DateOrder | None = None
    """How to read 01/02/2024."""
    time_zone: Annotated[Name, AfterValidator(_zone)] = "UTC"
    """Of times that state no offset."""
    encoding: Annotated[Name, AfterValidator(_encoding)] | None = None
    """Told from the content, unless given."""
