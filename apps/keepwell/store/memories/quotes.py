"""Finds where operations' results quote memories, and leaves such quotations out."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from keepwell.core.shapes import JsonObject
from keepwell.operations.models import Operation
from keepwell.operations.shown import ShownOperation
from keepwell.store.memories.models import CURRENT, Memory

Quote = Callable[[JsonObject], bool]


def without(value: Any, is_quote: Quote) -> Any:
    """Returns the JSON value with `{"removed": true}` in place of each object that `is_quote`."""
    if isinstance(value, list):
        return [without(member, is_quote) for member in value]
    if not isinstance(value, dict):
        return value
    return {"removed": True} if is_quote(value) else {name: without(part, is_quote) for name, part in value.items()}


def shown_without_deleted(operations: Sequence[Operation]) -> list[ShownOperation]:
    """Shows operations without the deleted memories that they quote.

    The stored results stay as they are, since a memory may be restored. What an operation itself has forgotten is
    still shown, so that the caller can tell the user and can restore it.
    """
    quoted = set(_quoted([operation.result for operation in operations]))
    deleted = set(map(str, Memory.objects.filter(CURRENT, id__in=quoted, hidden=True).values_list("id", flat=True)))
    shown = []
    for operation in operations:
        result = without(operation.result, lambda part: _id_in(part) in deleted)
        if operation.result and "forgotten" in operation.result:
            result["forgotten"] = operation.result["forgotten"]
        shown.append(ShownOperation.of(operation).model_copy(update={"result": result}))
    return shown


def _quoted(value: object) -> Iterator[str]:
    """Yields the ids of the memories that a JSON value quotes."""
    if isinstance(value, dict):
        if id_ := _id_in(value):
            yield id_
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from _quoted(member)


def _id_in(part: JsonObject) -> str | None:
    return part.get("id") if "text" in part else None
