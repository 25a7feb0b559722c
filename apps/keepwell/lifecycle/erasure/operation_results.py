"""Takes what was removed out of the results of operations that stay."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.operations.models import Operation
from keepwell.store.memories.quotes import Quote, without


def quoting_memories(memory_ids: Collection[UUID]) -> Quote:
    """Returns a test for whether a part of a result quotes one of these memories."""
    ids = set(map(str, memory_ids))

    def is_quote(part: JsonObject) -> bool:
        named = (part.get("id"), part.get("memory_id"))
        return any(isinstance(id_, str) and id_ in ids for id_ in named)

    return is_quote


def remove_quotes(progress: RemovalProgress, operations: QuerySet[Operation], is_quote: Quote) -> None:
    results = operations.filter(result__isnull=False).values_list("id", "result")
    quoting = [id_ for id_, result in results.iterator(chunk_size=200) if without(result, is_quote) != result]
    for batch in progress.batches("operation_results", quoting):
        with progress.step() as removed:
            for id_, result in results.filter(id__in=batch).order_by("id").select_for_update():
                removed["operation_results"] += operations.filter(id=id_).update(result=without(result, is_quote))
