"""Recognises a fact that says again, in other words, what a memory already says."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.memories.clocks import IN_FORCE, Clocks
from keepwell.memories.models import Memory
from keepwell.memories.state import STATEMENT, State
from keepwell.passages.terms import query_words
from keepwell.policy.intake import Draft


def recognised(actor: Actor, drafts: Sequence[Draft], *, checkpoint: Callable[[], None]) -> list[Draft]:
    """A paraphrase takes the earlier wording, so that the gate finds it an exact repeat."""
    slots = [one.state.slot(actor.realm_of(one.state.scope)) for one in drafts]
    known: dict[UUID, list[State]] = defaultdict(list)
    for row in Memory.objects.filter(Clocks().condition(IN_FORCE).condition, realm_id__in=actor.realms, slot__in=slots):
        known[row.slot].append(State.model_validate(row))
    result = []
    for draft, slot in zip(drafts, slots, strict=True):
        checkpoint()
        earlier = next((state for state in known[slot] if _adds_nothing(draft.state, state)), None)
        if earlier:
            draft = replace(draft, state=draft.state.but(**{name: getattr(earlier, name) for name in STATEMENT}))
        else:
            known[slot].append(draft.state)
        result.append(draft)
    return result


def _adds_nothing(new: State, old: State) -> bool:
    if not new.claim or not old.claim or new.claim.stance != old.claim.stance:
        return False
    return set(query_words(new.text.lower())) <= set(query_words(old.text.lower()))
