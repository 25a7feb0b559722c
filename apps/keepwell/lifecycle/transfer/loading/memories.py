"""Loads the ledger, and the records that refer to its memories: reviews, and consolidation's themes."""

from collections.abc import Sequence
from itertools import groupby
from uuid import UUID

from keepwell.core.rows import scope_columns
from keepwell.core.shapes import JsonObject, parse
from keepwell.lifecycle.transfer import identity
from keepwell.lifecycle.transfer.loading.load import BATCH, Load
from keepwell.lifecycle.transfer.loading.setup import rules_to_apply
from keepwell.lifecycle.transfer.loading.vectors import Vectors, with_source_key
from keepwell.lifecycle.transfer.records import (
    LEDGER,
    MEMORIES,
    REVIEWS,
    THEMES,
    EntryRecord,
    ReviewRecord,
    ThemeRecord,
)
from keepwell.store.actions import drafting, ledger_copying
from keepwell.store.actions.ledger_copying import Copy
from keepwell.store.actions.proposals import Correction
from keepwell.store.memories.chain import Payload
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing
from keepwell.store.policy.models import Review
from keepwell.store.policy.verdicts import Rulebook
from keepwell.store.redaction import Redactor
from keepwell.writing.consolidation import lookup_keys, observing
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.models import Theme

_WRITTEN = ("created", "added")


def load_ledger(load: Load) -> None:
    actor = load.actor
    rulebook = rules_to_apply(load)
    for batch in load.batches(LEDGER):
        copies = {id(record): _copy(load, rulebook, record) for record in filter(load.omission().keeps, batch)}
        wanted = []
        for realm_id, of_realm in _by_realm(load, list(copies.values())):
            fates = ledger_copying.copy_results(
                actor, rulebook, realm_id, of_realm, since=load.ledger_length_at_start(realm_id)
            )
            states = [copy.state for copy, fate in zip(of_realm, fates, strict=True) if fate in _WRITTEN]
            wanted += [with_source_key(load, state.scope, state.searchable(realm_id)) for state in states]
        vectors = Vectors(wanted, load.checkpoint)
        written = []
        with load.step(LEDGER, batch) as records:
            for realm_id, of_realm in _by_realm(load, [copies[id(record)] for record in records]):
                fates = ledger_copying.transcribe(
                    actor, rulebook, realm_id, of_realm, since=load.ledger_length_at_start(realm_id)
                )
                for copy, fate in zip(of_realm, fates, strict=True):
                    load.count("added" if fate == "created" else fate, LEDGER.name)
                    load.count("added", MEMORIES.name, fate == "created")
                    if fate in _WRITTEN:
                        written.append(copy.state.searchable(realm_id))
            vectors.store(written)


def settle_key_conflicts(load: Load) -> None:
    """Settles the slots in which an imported memory has the same key as one of the project's own."""
    for realm_id in load.actor.realms:
        after = UUID(int=0)
        while slots := ledger_copying.contested_slots(load.actor, realm_id, after=after, count=BATCH):
            load.checkpoint()
            with load.locked_step():
                load.count("added", LEDGER.name, ledger_copying.settle(load.actor, realm_id, slots))
            after = slots[-1]


def load_reviews(load: Load) -> None:
    authors = load.authors
    for batch in load.batches(REVIEWS):
        with load.step(REVIEWS, batch) as records:
            ids = identity.resolve(load.actor, identity.REVIEWS, (record.id for record in records))
            cited = [UUID(id_) for record in records for id_ in record.change.get("supersedes", ())]
            memory_ids = identity.resolve(load.actor, identity.MEMORIES, [*cited, *(one.memory_id for one in records)])
            for record in records:
                is_erased = record.id in load.omission().contributions.record_keys
                _load_review(load, record, ids[record.id], memory_ids, author="" if is_erased else authors.name(record))


def load_themes(load: Load) -> None:
    for batch in load.batches(THEMES):
        with load.step(THEMES, batch) as records:
            for record in records:
                _load_theme(load, record)


def _copy(load: Load, rulebook: Rulebook, record: EntryRecord) -> Copy:
    details = {name: getattr(record, name) for name in ("changed", "observed_at", "reason", "rule")}
    copy = Copy(record.actor, record.recorded_at, record.action, Payload(state=record.memory.state(), **details))
    if not load.trusted:
        copy, found = ledger_copying.cleaned(load.actor, rulebook, copy)
        load.count_secrets(found)
    return copy


def _by_realm(load: Load, copies: Sequence[Copy]) -> list[tuple[UUID, list[Copy]]]:
    """Groups the copies by realm, in the order in which writers lock realms.

    They get this project's ids, and lose their citations of erased runs.
    """

    def realm_of(copy: Copy) -> UUID:
        return load.actor.realm_of(copy.state.scope)

    states = identity.relocated(load.actor, map(load.omission().cleaned, (copy.state for copy in copies)))
    moved = sorted((copy.having(state) for copy, state in zip(copies, states, strict=True)), key=realm_of)
    return [(realm_id, list(of_realm)) for realm_id, of_realm in groupby(moved, realm_of)]


def _load_review(
    load: Load, record: ReviewRecord, review_id: UUID, memory_ids: dict[UUID, UUID], *, author: str
) -> None:
    owner = scope_columns(load.actor.realm_of(record.scope), record.scope)
    memory_id = memory_ids[record.memory_id]
    outcome = {
        "status": record.status,
        "decided_at": record.decided_at,
        "decided_by": record.decided_by and record.decided_by.as_json(),
        "decided_reason": load.redacted(record.scope, record.namespace, record.decided_reason),
    }
    memory = Memory.objects.filter(CURRENT, id=memory_id, scope_digest=owner["scope_digest"]).first()
    pending = memory and memory.standing == Standing.PENDING
    is_open = record.status == Review.Status.OPEN
    stored = Review.objects.filter(id=review_id)
    if stored.exists():
        if not is_open and not (pending and record.action == "create"):
            stored.filter(memory_id=memory_id, status=Review.Status.OPEN).update(**outcome)
        load.count("known", REVIEWS.name)
    elif not memory or (is_open and record.action == "create" and not pending):
        load.count("conflicting", REVIEWS.name)
    else:
        Review.objects.create(
            **owner,
            **outcome,
            **record.model_dump(include={"action", "memory_version", "namespace", "origin"}),
            id=review_id,
            memory_id=memory_id,
            rule=load.redacted(record.scope, record.namespace, record.rule),
            change=_change(load, record, memory, memory_ids),
            requested_by=record.requested_by.as_json(),
            author=author,
        )
        stored.update(created_at=record.created_at)
        load.count("added", REVIEWS.name)


def _change(load: Load, record: ReviewRecord, memory: Memory, memory_ids: dict[UUID, UUID]) -> JsonObject:
    if record.action == "create":
        return record.change | {"supersedes": [str(memory_ids[UUID(id_)]) for id_ in record.change["supersedes"]]}
    # Personal data is left to the approval, which applies the rules of that moment.
    redactor = Redactor()
    correction = drafting.redacted(parse(Correction, record.change), redactor, key=memory.key)
    load.count_secrets(redactor.found)
    return correction.model_dump(mode="json", exclude_unset=True) if redactor.found else record.change


def _load_theme(load: Load, record: ThemeRecord) -> None:
    scope_namespace = ScopeNamespace(load.actor.realm_of(record.scope), record.scope, record.namespace)
    ids = identity.resolve(load.actor, identity.MEMORIES, filter(None, [record.observation_id, *record.members]))
    members = [ids[id_] for id_ in record.members]
    observation_id = record.observation_id and ids[record.observation_id]
    key = lookup_keys.topic_key(scope_namespace, record.stem or str(observation_id))
    themes = Theme.objects.filter(**scope_namespace.columns)
    existing = themes.filter(key=key).first() or (
        observation_id and themes.filter(observation_id=observation_id).first()
    )
    memories = Memory.objects.filter(CURRENT, scope_digest=scope_namespace.digest)
    if existing or (observation_id and not memories.filter(id=observation_id).exists()):
        load.count("known" if existing and existing.observation_id == observation_id else "conflicting", THEMES.name)
        return
    Theme.objects.create(
        **scope_columns(scope_namespace.realm_id, scope_namespace.scope),
        namespace=scope_namespace.namespace,
        key=key,
        members=members,
        occasions=record.occasions,
        fingerprint=observing.fingerprint_of(observing.evidence_of(scope_namespace, members))
        if record.up_to_date
        else 0,
        observation_id=observation_id,
    )
    load.count("added", THEMES.name)
