"""Translates LangGraph's filters to Keepwell's."""

from collections.abc import Iterator, Mapping
from typing import Any

_OPERATORS = ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$in", "$nin")


def conditions(wanted: Mapping[str, Any], path: str = "metadata.value") -> Iterator[dict[str, Any]]:
    for name, value in wanted.items():
        if "." in name:
            raise ValueError(f"A filter cannot name {name!r}, which holds a dot. For a nested field, nest the filter.")
        field = f"{path}.{name}"
        if not isinstance(value, Mapping) or not value:
            yield {field: {"eq": value}}
        elif any(key.startswith("$") for key in value):
            yield {field: {_operator(key): operand for key, operand in value.items()}}
        else:
            yield {field: {"exists": True}}
            yield from conditions(value, field)


def _operator(name: str) -> str:
    if name not in _OPERATORS:
        raise ValueError(f"Unsupported operator: {name}. Use one of {', '.join(_OPERATORS)}.")
    return name.removeprefix("$")
