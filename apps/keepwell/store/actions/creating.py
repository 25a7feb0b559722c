"""Creates memories: redacts them, asks policy, embeds them, and then places them under the ledger's lock."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from uuid import UUID

from django.utils import timezone

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core.actor import Actor
from keepwell.core.errors import about_item
from keepwell.core.shapes import DEFAULT_NAMESPACE, JsonObject, parse
from keepwell.store.actions import drafting, ledger_writes
from keepwell.store.actions.ledger_writes import Outcome
from keepwell.store.actions.placing import BatchWriter, Draft
from keepwell.store.actions.proposals import Correction, NewMemory
from keepwell.store.graph import resolution
from keepwell.store.memories import selectors
from keepwell.store.passages import index
from keepwell.store.passages.models import Passage
from keepwell.store.policy.decisions import judged, recording_refusals, write_on
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.verdicts import Rulebook, Write, decide
from keepwell.store.redaction import Redactor, personal_kinds


def remember(actor: Actor, memories: Sequence[NewMemory], *, field: str | None = None) -> list[Outcome]:
    """Stores all of the memories or none. In a batch, errors name their item under `field`."""
    rulebook = rulebook_of(actor)
    with recording_refusals():
        drafts = []
        for position, memory in enumerate(memories):
            with about_item(field, position):
                drafts.append(draft(actor, rulebook, memory))
                judged(actor, rulebook, drafts[-1].write)
        return store(actor, rulebook, drafts, field)


def supersede(actor: Actor, memory_id: UUID, successor: Correction) -> Outcome:
    """Replaces a memory with a new one.

    The successor takes the old memory's scope and, unless it names others, its kind, namespace and key.
    """
    old = selectors.get_memory(actor, memory_id)
    actor.require_own(old.scope)
    inherited = {"kind": old.kind, "namespace": old.namespace, "key": old.key or None}
    inherited |= {"origin": write_on(actor, "supersede", old).origin, "shared": old.scope.shared or None}
    given = successor.model_dump(exclude_unset=True, exclude={"version"})
    rulebook = rulebook_of(actor)
    new = draft(actor, rulebook, parse(NewMemory, old.scope.ids | inherited | given))
    with recording_refusals():
        return store(actor, rulebook, [replace(new, supersedes=(old.id,), expected_version=successor.version)])[0]


def draft(
    actor: Actor,
    rulebook: Rulebook,
    memory: NewMemory,
    *,
    sources: Sequence[JsonObject] = (),
    order: int = 0,
    read_dates: bool = True,
) -> Draft:
    """Redacts a new memory and builds its state. Without `read_dates`, the caller sets the days that it speaks of."""
    scope = actor.scope_to_write(memory.scope)
    namespace = memory.namespace or DEFAULT_NAMESPACE
    actor.require_namespace(namespace)
    origin = actor.origin_in(scope, memory.origin)
    confidence = 1 if memory.confidence is None else memory.confidence
    write = Write("create", actor.role, origin, scope, namespace, drafting.kind_of(memory), confidence)
    verdict = decide(rulebook, write)
    redactor = Redactor(personal=verdict.redact_personal_data)
    content = drafting.redacted(memory, redactor)
    if verdict.screens_personal_data:
        write = replace(write, has_personal_data=bool(personal_kinds(drafting.wording(content))))
    state = drafting.drafted(actor, scope, content, now=timezone.now()).but(sources=tuple(sources))
    if read_dates:
        state = drafting.dated(state, content.timestamp or state.created_at)
    if order:
        state = drafting.said_with(state, turn=order)
    return Draft(state, write, content, dict(redactor.found))


def resolved(actor: Actor, drafts: Sequence[Draft]) -> list[Draft]:
    """Returns the drafts with each name tied to the entity that it means."""
    states = resolution.resolved(actor, [one.state for one in drafts])
    return [replace(one, state=state) for one, state in zip(drafts, states, strict=True)]


def embed(actor: Actor, drafts: Sequence[Draft], *, checkpoint: Callable[[], None] = lambda: None) -> list[Passage]:
    return index.embed((one.state.searchable(actor.realm_of(one.state.scope)) for one in drafts), checkpoint=checkpoint)


def store(actor: Actor, rulebook: Rulebook, drafts: Sequence[Draft], field: str | None = None) -> list[Outcome]:
    """Stores all of the drafts or none. The caller records refusals, outside its own transaction."""
    charges.require(actor, {Meter.WRITES: len(drafts)})
    drafts = resolved(actor, drafts)
    passages = embed(actor, drafts)
    realms = [actor.realm_of(one.state.scope) for one in drafts]
    outcomes = {}
    with ledger_writes.one_transaction(realms):
        for realm_id in set(realms):
            own = {position: one for position, one in enumerate(drafts) if realms[position] == realm_id}
            with BatchWriter(actor, rulebook, realm_id, list(own.values())) as batch:
                for position, one in own.items():
                    with about_item(field, position):
                        outcomes[position] = batch.submit(one)
        index.store(passages)
        charges.spend(
            actor, {Meter.WRITES: len(drafts), Meter.STORED_MEMORIES: ledger_writes.count_new(outcomes.values())}
        )
    return [outcomes[position] for position in range(len(drafts))]
