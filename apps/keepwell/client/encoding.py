"""Writes Python values as paths, query strings and JSON."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any
from urllib.parse import quote, urlencode
from uuid import UUID

from keepwell.client.reply import Reply


def quote_id(chosen: str | UUID) -> str:
    """Quote an id as one segment of a path, so that the server reads it back exactly."""
    if not isinstance(chosen, str | UUID) or not chosen:
        raise ValueError("An id must be a string that is not empty.")
    # Dots are escaped too, or a proxy or httpx2 would resolve the id `..` as a parent path.
    return quote(str(chosen), safe="").replace(".", "%2E")


def segment(name: str | UUID) -> str:
    """Quotes an id that other segments may follow. It must hold no slash, which the server would take as its end."""
    if "/" in str(name):
        raise ValueError("This id cannot hold a slash.")
    return quote_id(name)


def without_none(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def as_json(value: object) -> bytes:
    text = json.dumps(value, default=_jsonable, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # A lone surrogate becomes its JSON escape, so that the server can name it in an error.
    return text.encode(errors="backslashreplace")


def as_texts(fields: Mapping[str, Any]) -> dict[str, str]:
    return {name: _text(value) for name, value in without_none(fields).items()}


def as_query(fields: Mapping[str, Any]) -> str:
    return urlencode(as_texts(fields), quote_via=quote)


def _text(value: Any) -> str:
    if isinstance(value, date | UUID):
        value = _jsonable(value)
    if isinstance(value, list | tuple):
        return ",".join(value)
    return value if isinstance(value, str) else as_json(value).decode()


def _jsonable(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Reply):
        return value.raw
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):  # a message from OpenAI's or Anthropic's SDK
        return value.model_dump(mode="json", exclude_none=True)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
