"""Takes what was removed out of the results of operations that stay."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from keepwell.lifecycle.erasure.tally import Tally
from keepwell.operations.models import Operation
from keepwell.store.memories.quotes import Quote, without


def of_memories(memory_ids: Collection[UUID]) -> Quote:
    ids = set(map(str, memory_ids))
    return lambda part: any(isinstance(id_ := part.get(name), str) and id_ in ids for name in ("id", "memory_id"))


def scrub(tally: Tally, operations: QuerySet[Operation], is_quote: Quote) -> None:
    results = operations.filter(result__isnull=False).values_list("id", "result")
    quoting = [id_ for id_, result in results.iterator(chunk_size=200) if without(result, is_quote) != result]
    for batch in tally.batches("operation_results", quoting):
        with tally.step() as removed:
            for id_, result in results.filter(id__in=batch).order_by("id").select_for_update():
                removed["operation_results"] += operations.filter(id=id_).update(result=without(result, is_quote))
