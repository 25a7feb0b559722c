"""Recognises erased ids by their keyed digests, so that older copies of their data are not written again."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import combinations
from uuid import UUID

from django.utils.crypto import salted_hmac

from keepwell.core.scope import ID_NAMES, Scope
from keepwell.operations.models import Tombstone


def digest_of(project_id: UUID, ids: Scope) -> str:
    return salted_hmac("erasure", json.dumps([str(project_id), ids.ids]), algorithm="sha256").hexdigest()


def covering(scope: Scope) -> Iterator[Scope]:
    """Yields each scope whose erasure would erase this one too, which is every combination of its ids."""
    for count in range(1, len(scope.ids) + 1):
        yield from (Scope(**dict(chosen)) for chosen in combinations(scope.ids.items(), count))


def scopes_in(value: object) -> Iterator[Scope]:
    """Yields a scope for each object in the JSON value that has a user, agent or run id."""
    if isinstance(value, dict):
        if ids := {name: value[name] for name in ID_NAMES if isinstance(value.get(name), str) and value[name]}:
            yield Scope(**ids)
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from scopes_in(member)


def erased_after(project_id: UUID, moment: datetime) -> Callable[[Scope], bool]:
    """Returns a function that says whether a scope was erased after `moment` and before this call."""
    digests = set(
        Tombstone.objects.filter(project_id=project_id, erased_at__gt=moment).values_list("digest", flat=True)
    )

    @lru_cache(maxsize=4096)
    def erased(scope: Scope) -> bool:
        return bool(digests) and any(digest_of(project_id, ids) in digests for ids in covering(scope))

    return erased
