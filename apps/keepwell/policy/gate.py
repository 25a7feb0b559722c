"""The way in for new memories: redact, judge, embed, and then, under the ledger's lock, place."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from uuid import UUID

from django.utils import timezone

from keepwell.core.actor import Actor, Origin
from keepwell.core.errors import Conflict, KeepwellError
from keepwell.core.shapes import DEFAULT_NAMESPACE, JsonObject, parse
from keepwell.memories import placement, selectors
from keepwell.memories.ledger import Change
from keepwell.memories.models import CURRENT, Memory
from keepwell.memories.state import Standing, State
from keepwell.passages import index
from keepwell.passages.models import Passage
from keepwell.policy import acts, drafting
from keepwell.policy.acts import Act, Outcome
from keepwell.policy.models import Review
from keepwell.policy.proposals import Correction, NewMemory
from keepwell.policy.redaction import Redactor, personal_kinds
from keepwell.policy.rulebook import rulebook_of
from keepwell.policy.rules import Effect
from keepwell.policy.verdicts import Rulebook, Verdict, Write, decide, strictest


@dataclass(frozen=True)
class Draft:
    """A redacted memory that is ready for its turn at the ledger."""

    state: State
    write: Write
    content: NewMemory
    redactions: Mapping[str, int]
    supersedes: tuple[UUID, ...] = ()
    expected_version: int | None = None
    """Of the memory that it supersedes."""


def remember(actor: Actor, memories: Sequence[NewMemory], *, field: str | None = None) -> list[Outcome]:
    """All or none. In a batch, errors name their item under `field`."""
    rulebook = rulebook_of(actor)
    with acts.recording_refusals():
        drafts = []
        for position, memory in enumerate(memories):
            with naming(field, position):
                drafts.append(draft(actor, rulebook, memory))
                acts.judged(actor, rulebook, drafts[-1].write)
        return _store(actor, rulebook, drafts, field)


def supersede(actor: Actor, memory_id: UUID, successor: Correction) -> Outcome:
    """The successor takes the old memory's scope and, unless it names others, its kind, namespace and key."""
    old = selectors.get_memory(actor, memory_id)
    actor.require_own(old.scope)
    inherited = {"kind": old.kind, "namespace": old.namespace, "key": old.key or None}
    inherited |= {"origin": acts.write_on(actor, "supersede", old).origin, "shared": old.scope.shared or None}
    given = successor.model_dump(exclude_unset=True, exclude={"version"})
    rulebook = rulebook_of(actor)
    new = draft(actor, rulebook, parse(NewMemory, old.scope.ids | inherited | given))
    with acts.recording_refusals():
        return _store(actor, rulebook, [replace(new, supersedes=(old.id,), expected_version=successor.version)])[0]


def draft(actor: Actor, rulebook: Rulebook, memory: NewMemory, *, sources: Sequence[JsonObject] = ()) -> Draft:
    scope = actor.scope_to_write(memory.scope)
    namespace = memory.namespace or DEFAULT_NAMESPACE
    actor.require_namespace(namespace)
    origin = memory.origin or actor.origin_in(scope)
    confidence = 1 if memory.confidence is None else memory.confidence
    write = Write("create", actor.role, origin, scope, namespace, drafting.kind_of(memory), confidence)
    terms = decide(rulebook, write)
    redactor = Redactor(personal=terms.redact_personal_data)
    content = drafting.redacted(memory, redactor)
    if terms.screens_personal_data:
        write = replace(write, has_personal_data=bool(personal_kinds(drafting.wording(content))))
    state = drafting.drafted(actor, scope, content, now=timezone.now()).but(sources=tuple(sources))
    return Draft(state, write, content, dict(redactor.found))


def embed(actor: Actor, drafts: Sequence[Draft], *, checkpoint: Callable[[], None] = lambda: None) -> list[Passage]:
    return index.embed((one.state.searchable(actor.realm_of(one.state.scope)) for one in drafts), checkpoint=checkpoint)


def submit(actor: Actor, rulebook: Rulebook, new: Draft) -> Outcome:
    """Call inside a transaction, and store the draft's passages in the same one. A refusal has written nothing."""
    verdict = acts.judged(actor, rulebook, new.write)
    act = Act(actor, actor.realm_of(new.state.scope))
    state = drafting.recorded(new.state, now=act.now, timed=new.content.timestamp is not None)
    state = drafting.on_terms(state, verdict, new=True)
    slot = placement.load_slot(act.realm_id, state, since=state.valid_from)
    targets = _targets(act, new, state)
    twin = None if targets else placement.standing_twin(slot, state)
    if twin and (verdict.effect == Effect.HOLD or twin.origin == Origin.ADMIN != state.origin):
        # It is known already, and this writer's word may add nothing to it.
        outcome = Outcome("repeated", twin, verdict)
    else:
        subject, changes = entries_for(slot, state, targets)
        others = acts.on_bystanders(actor, rulebook, changes, subject=subject, origin=state.origin)
        verdict = strictest([verdict, *others])
        if verdict.effect == Effect.HOLD:
            outcome = _hold(act, new, state, verdict)
        else:
            memory = act.append(changes, verdict, reason=new.content.reason, observed_at=state.valid_from)[subject]
            outcome = Outcome("created" if subject == state.id else "repeated", memory, verdict)
            outcome = replace(outcome, superseded=acts.superseded_in(changes))
    acts.decision(actor, new.write, verdict, outcome.memory.id).save()
    return replace(outcome, redactions=new.redactions)


def entries_for(slot: placement.Slot, new: State, targets: Sequence[State]) -> tuple[UUID, list[Change]]:
    """The id under which a new memory ends up, and all that it changes. `targets` are those it supersedes by id."""
    closed = {
        target.id: target.but(
            sightings=tuple(one for one in target.sightings if one.at <= new.valid_from) or target.sightings[:1],
            valid_to=max(target.valid_from, new.valid_from),
            superseded_by=new.id,
            closed=True,
            conflicts_with=(),
        )
        for target in targets
    }
    subject, after = placement.place(slot.having(*(closed[m.id] for m in slot.members if m.id in closed)), new)
    states = closed | {state.id: state for state in after}
    final = [state.but(superseded_by=subject) if state.superseded_by == new.id else state for state in states.values()]
    action = "created" if subject == new.id else "repeated"
    return subject, acts.consequences([*slot.members, *targets], final, subject=subject, action=action)


@contextmanager
def naming(field: str | None, position: int) -> Iterator[None]:
    try:
        yield
    except KeepwellError as error:
        if field:
            item = f"{field}.{position}"
            error.fields = {f"{item}.{name}": found for name, found in error.fields.items()} or {item: [error.detail]}
            error.detail = f"{item}: {error.detail}"
        raise


def require_version(state: State, expected: int | None) -> None:
    if expected not in (None, state.version):
        raise Conflict(f"This memory is at version {state.version}, not {expected}.", code="version_conflict")


def _store(actor: Actor, rulebook: Rulebook, drafts: Sequence[Draft], field: str | None = None) -> list[Outcome]:
    passages = embed(actor, drafts)
    outcomes = []
    with acts.one_transaction(actor.realm_of(one.state.scope) for one in drafts):
        for position, one in enumerate(drafts):
            with naming(field, position):
                outcomes.append(submit(actor, rulebook, one))
        index.store(passages)
    return outcomes


def _targets(act: Act, new: Draft, state: State) -> list[State]:
    targets = act.current(new.supersedes) if new.supersedes else []
    if len(targets) < len(new.supersedes):
        raise Conflict("The memory to supersede was deleted meanwhile.", code="memory_deleted")
    for target in targets:
        require_version(target, new.expected_version)
        if target.standing == Standing.PENDING or target.valid_to:
            raise Conflict("Only a memory that still holds can be superseded.", code="not_current")
        if target.statement(act.realm_id) == state.statement(act.realm_id):
            raise Conflict("The successor says the same as this memory; verify it instead.", code="same_statement")
    return targets


def _hold(act: Act, new: Draft, state: State, verdict: Verdict) -> Outcome:
    pending = Memory.objects.filter(CURRENT, realm_id=act.realm_id, standing=Standing.PENDING)
    change: JsonObject = {"supersedes": [str(target) for target in new.supersedes]}
    same = pending.filter(statement=state.statement(act.realm_id), origin=state.origin)
    asked = Review.objects.filter(realm_id=act.realm_id, memory_id__in=same.values("id"), change=change).first()
    if asked:
        [before] = act.current([asked.memory_id])
        entry = Change("repeated", before, placement.with_evidence(before, state).but(metadata=before.metadata))
    else:
        entry = Change("held", None, state.but(standing=Standing.PENDING))
    [memory] = act.append([entry], verdict, reason=new.content.reason, observed_at=state.valid_from).values()
    return act.hold(new.write, verdict, memory, change)
