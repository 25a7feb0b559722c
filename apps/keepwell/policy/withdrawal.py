"""Takes back observations. They quote their evidence, so one must go, words and all, when any of that is deleted."""

from collections.abc import Sequence

from keepwell.core.actor import Origin
from keepwell.core.sql import sql
from keepwell.memories.ledger import Change
from keepwell.memories.models import CURRENT, Memory
from keepwell.memories.state import Standing, State
from keepwell.policy.acts import Act
from keepwell.policy.models import Review
from keepwell.policy.rules import Effect
from keepwell.policy.verdicts import Verdict

_BLANK = "This observation was withdrawn."
_VERDICT = Verdict(Effect.ALLOW, "built-in:evidence-gone")


def withdraw_dependants(act: Act, deleted: Sequence[State]) -> None:
    """Those that cited one of these in any version, since earlier versions can be read too."""
    cites = sql(
        "EXISTS (SELECT FROM jsonb_array_elements(sources) s WHERE s->>'type' = 'memory' AND s->>'id' = ANY(%s))",
        [str(state.id) for state in deleted],
    )
    scopes = {state.scope.digest(act.realm_id) for state in deleted}
    citing = Memory.objects.filter(cites.condition, realm_id=act.realm_id, scope_digest__in=scopes, kind="observation")
    # An admin who rewrote one vouches for it.
    rows = Memory.objects.filter(CURRENT, id__in=citing.values("id")).exclude(origin=Origin.ADMIN).exclude(text=_BLANK)
    withdraw(act, [State.model_validate(row) for row in rows], reason="Some of its evidence was deleted.")


def withdraw(act: Act, observations: Sequence[State], *, reason: str) -> None:
    """A deleted memory's last state and history stay readable, so this leaves an empty state, where history starts."""
    if not observations:
        return
    Review.objects.filter(
        realm_id=act.realm_id, memory_id__in=[state.id for state in observations], status=Review.Status.OPEN
    ).update(status=Review.Status.WITHDRAWN, decided_at=act.now, decided_by=act.actor.signature.as_json())
    emptied = {"text": _BLANK, "sources": (), "relations": (), "entities": (), "conflicts_with": ()}
    changes = [Change("withdrawn", state, state.but(standing=Standing.DELETED, **emptied)) for state in observations]
    act.append(changes, _VERDICT, reason=reason)
