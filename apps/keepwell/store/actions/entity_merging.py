"""Admins merge and split entities. Both correct the memories that name them, so both are on the ledger."""

from collections.abc import Callable, Collection
from dataclasses import replace
from uuid import UUID

from django.db import transaction

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid
from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.shapes import parse
from keepwell.core.sql import Sql, all_of, sql
from keepwell.store.actions import correcting
from keepwell.store.actions.ledger_writes import LedgerWrite
from keepwell.store.graph import selectors
from keepwell.store.graph.selectors import Entity
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import Clocks
from keepwell.store.memories.relations import Mention, name_key
from keepwell.store.memories.state import State, entity_id
from keepwell.store.policy.decisions import judged, record_of, recording_refusals, write_on
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.rules import Effect
from keepwell.store.redaction import Redactor
from keepwell.workspaces.audit import log

Renaming = Callable[[State, Mention], str | None]
"""Returns the name of the entity that a mention should mean from now on, or None to leave it as it is."""


def merge(actor: Actor, into: UUID, others: Collection[UUID]) -> Entity:
    kept = selectors.get_entity(actor, into, Clocks())
    for other in others:
        if _scope(selectors.get_entity(actor, other, Clocks())) != _scope(kept):
            raise Invalid.field("entity_ids", "must all belong to the same user or scope")
    _rename(actor, kept, set(others) - {into}, lambda _state, _mention: kept.name, event="entities.merged")
    return selectors.get_entity(actor, into, Clocks())


def split(actor: Actor, source: UUID, *, name: str, aliases: Collection[str], memory_ids: Collection[UUID]) -> Entity:
    """Moves the mentions that use one of `aliases`, or are in one of the memories, to the entity called `name`."""
    old = selectors.get_entity(actor, source, Clocks())
    keys = set(map(name_key, aliases))
    name = Redactor().text(name)
    # The name is validated again, since a redaction marker can be longer than the secret that it replaces.
    name = parse(Mention, {"name": name}).name
    new_id = entity_id(actor.realm_of(_scope(old)), _scope(old), name_key(name))
    if new_id == source:
        raise Invalid.field("name", "must differ from the entity's own")
    if unknown := keys - set(map(name_key, old.aliases)):
        raise Invalid.field("aliases", f"has {min(unknown)!r}, which is not an alias of this entity")
    if selectors.naming([source], _undeleted(actor)).filter(id__in=memory_ids).count() < len(set(memory_ids)):
        raise Invalid.field("memory_ids", "must all be memories that name this entity")

    def renaming(state: State, mention: Mention) -> str | None:
        return name if state.id in memory_ids or name_key(mention.name) in keys else None

    _rename(actor, old, {source}, renaming, event="entity.split")
    return selectors.get_entity(actor, new_id, Clocks())


def _scope(entity: Entity) -> Scope:
    return Scope(*(getattr(entity, name) or "" for name in (*ID_NAMES, "shared")))


def _undeleted(actor: Actor) -> Sql:
    return all_of([visibility.readable(actor), sql("known_to IS NULL AND standing = 'accepted'")])


def _rename(actor: Actor, entity: Entity, sources: Collection[UUID], renaming: Renaming, *, event: str) -> None:
    actor.require(Role.ADMIN, "Merging and splitting entities")
    rulebook = rulebook_of(actor)
    realm_id = actor.realm_of(_scope(entity))
    with recording_refusals(), transaction.atomic():
        writer = LedgerWrite(actor, realm_id)
        naming = selectors.naming(sources, _undeleted(actor)).order_by("row")
        for memory_id in list(naming.values_list("id", flat=True)):
            [before] = writer.current([memory_id])
            actor.require_own(before.scope)
            write = write_on(actor, "update", before)
            # An admin is the reviewer, so only a refusal stops this.
            verdict = replace(judged(actor, rulebook, write, memory_id), effect=Effect.ALLOW)
            record_of(actor, write, verdict, memory_id).save()
            after = _renamed(realm_id, before, sources, renaming)
            writer.append(correcting.entries_for(realm_id, before, after, action="renamed"), verdict, reason=None)
        log.record(actor, event, realm_id=realm_id)


def _renamed(realm_id: UUID, state: State, sources: Collection[UUID], renaming: Renaming) -> State:
    def moved(mention: Mention) -> Mention:
        name = renaming(state, mention) if entity_id(realm_id, state.scope, mention.key) in sources else None
        if name is None:
            return mention
        return mention.model_copy(update={"known_as": None if name_key(name) == name_key(mention.name) else name})

    relations = [
        one.model_copy(update={"subject": moved(one.subject), "object": moved(one.object)}) for one in state.relations
    ]
    return state.but(relations=tuple(relations), entities=tuple(map(moved, state.entities)))
