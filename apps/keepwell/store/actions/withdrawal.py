"""Withdraws observations. They quote their evidence, so one is deleted and emptied when any of that is deleted."""

from collections.abc import Sequence
from uuid import UUID

from keepwell.core.actor import Origin
from keepwell.core.sql import sql
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.memories.ledger import Change
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.models import Review
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Verdict

_BLANK = "This observation was withdrawn."
_VERDICT = Verdict(Effect.ALLOW, "built-in:evidence-gone")


def withdraw_dependants(writer: LedgerWrite, deleted: Sequence[State]) -> None:
    withdraw(writer, dependants(writer.realm_id, deleted), reason="Some of its evidence was deleted.")


def dependants(realm_id: UUID, deleted: Sequence[State]) -> list[State]:
    """Returns the observations that cited one of these in any version, since earlier versions can be read too."""
    cites = sql(
        "EXISTS (SELECT FROM jsonb_array_elements(sources) s WHERE s->>'type' = 'memory' AND s->>'id' = ANY(%s))",
        [str(state.id) for state in deleted],
    )
    scopes = {state.scope.digest(realm_id) for state in deleted}
    citing = Memory.objects.filter(cites.condition, realm_id=realm_id, scope_digest__in=scopes, kind="observation")
    # An admin who rewrote one vouches for it.
    rows = Memory.objects.filter(CURRENT, id__in=citing.values("id")).exclude(origin=Origin.ADMIN).exclude(text=_BLANK)
    return [State.model_validate(row) for row in rows]


def withdraw(writer: LedgerWrite, observations: Sequence[State], *, reason: str) -> None:
    """Deletes observations and empties their last state.

    A deleted memory's last state and history stay readable, so the history of these is shown from the empty state on.
    """
    if not observations:
        return
    writer.withdraw(Review.objects.filter(realm_id=writer.realm_id, memory_id__in=[state.id for state in observations]))
    emptied = {"text": _BLANK, "sources": (), "relations": (), "entities": (), "conflicts_with": ()}
    # With a count of 0 it would be `taken_back`, and its earlier words could still be read.
    gone = {"standing": Standing.DELETED, "evidence_count": 1}
    changes = [Change("withdrawn", state, state.but(**gone, **emptied)) for state in observations]
    writer.append(changes, _VERDICT, reason=reason)
