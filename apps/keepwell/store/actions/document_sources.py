"""Updates the memories that cite a document when that document changes."""

import json
from collections.abc import Callable
from uuid import UUID

from keepwell.core.actor import Actor, Origin
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import sql
from keepwell.store.actions import deleting
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.memories import visibility
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import State
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Verdict

_VERDICT = Verdict(Effect.ALLOW, "built-in:source-changed")


def reconsider(
    actor: Actor, scope: Scope, document_id: str, moved: Callable[[JsonObject], JsonObject | None], *, reason: str
) -> list[UUID]:
    """Moves the citations of a document, deletes the memories that are left with no source, and returns their ids.

    `moved` gives a citation's new place, if it has one. Only memories whose origin is still `external` are touched,
    since a user or an admin who stated or rewrote a memory vouches for it.
    """
    realm_id = actor.realm_of(scope)
    cited = {"type": "document", "id": document_id}
    # The scope's digest alone would find the same rows, but only its ids are indexed.
    own = visibility.managed(Actor(actor.workspace_id, actor.project_id, actor.role), scope)
    rows = Memory.objects.filter(
        CURRENT,
        own.condition,
        sql("sources @> %s::jsonb", json.dumps([cited])).condition,
        scope_digest=scope.digest(realm_id),
        origin=Origin.EXTERNAL,
        hidden=False,
    )
    if not rows.exists():
        return []
    writer = LedgerWrite(actor, realm_id)
    kept = []
    unsupported = []
    for state in map(State.model_validate, rows):
        placed = [moved(source) if cited.items() <= source.items() else source for source in state.sources]
        sources = tuple({json.dumps(source, sort_keys=True): source for source in placed if source}.values())
        if sources or any(sighting.origin != Origin.EXTERNAL for sighting in state.sightings):
            kept.append(Change("cited", state, state.but(sources=sources)))
        else:
            unsupported.append((state, _VERDICT))
    if kept:
        writer.append(kept, _VERDICT, reason=reason)
    return [state.id for state in deleting.remove(writer, unsupported, action="retired", reason=reason)]
