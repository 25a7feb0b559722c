"""Accepts feedback, and works out which memories it is about and in which scope it counts."""

from uuid import UUID

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.recall.search import log
from keepwell.recall.search.models import LoggedRecall
from keepwell.store.memories import selectors
from keepwell.store.memories.models import CURRENT
from keepwell.writing.feedback import records
from keepwell.writing.feedback.shapes import NewFeedback, ShownFeedback


def give(actor: Actor, new: NewFeedback) -> ShownFeedback:
    actor.require(Role.AGENT, "Giving feedback")
    named = actor.stamp(new.scope)
    if new.shared:
        actor.scope_to_write(new.scope)
    memory = selectors.get_memory(actor, new.memory_id) if new.memory_id else None
    logged = log.get_recall(actor, new.recall_id) if new.recall_id else None
    if logged:
        scope = logged.scope
        memory_ids = _recalled_memory_ids(actor, logged, named)
        if memory and memory.id not in memory_ids:
            raise Invalid.field("memory_id", "is not among the results of that recall")
    if memory:
        scope = logged.scope if logged else _feedback_scope(named, memory.scope)
        memory_ids = [memory.id]
    return ShownFeedback.of(records.keep(actor, scope, new, memory_ids, logged.query if logged else None))


def retract(actor: Actor, memory_id: UUID) -> None:
    """Deletes the feedback that this key gave on a memory without naming a recall or a scope."""
    actor.require(Role.AGENT, "Taking back feedback")
    scope = _feedback_scope(actor.bound, selectors.get_memory(actor, memory_id).scope)
    records.reachable(actor).filter(id=records.id_of(actor, scope, None, memory_id)).delete()


def _recalled_memory_ids(actor: Actor, logged: LoggedRecall, named: Scope) -> list[UUID]:
    if not named.ids.items() <= logged.scope.ids.items() or named.shared not in ("", logged.shared):
        raise Invalid.field("recall_id", "is of a recall in another scope")
    returned = [UUID(id_) for type_, id_, *_ in logged.results if type_ == "memory"]
    still_readable = set(
        selectors.readable(actor).filter(CURRENT, id__in=returned, hidden=False).values_list("id", flat=True)
    )
    return [memory_id for memory_id in dict.fromkeys(returned) if memory_id in still_readable]


def _feedback_scope(named: Scope, owner: Scope) -> Scope:
    """Returns the scope in which the feedback counts. It has the memory's ids too, so erasing them erases it."""
    if owner.ids and (named.shared or any(owner.ids.get(name, given) != given for name, given in named.ids.items())):
        raise Invalid.field("memory_id", "is of a memory in another scope")
    return Scope(**owner.ids | named.ids) if owner.ids or named.ids else Scope(shared="project")
