"""Adds, corrects, supersedes, verifies, deletes and restores memories, one or many at a time."""

from collections.abc import Callable
from uuid import UUID

from keepwell.core.actor import Role
from keepwell.core.errors import Invalid
from keepwell.core.shapes import Scoped
from keepwell.interfaces.dashboard.pages.memories.forms import Addition, Choice, Edit, holds_json
from keepwell.interfaces.dashboard.pages.memories.outcomes import each, told
from keepwell.interfaces.dashboard.replies import Dialog, Done
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.actions import correcting, creating, deleting, restoring
from keepwell.store.actions.ledger_writes import Outcome
from keepwell.store.memories import selectors
from keepwell.store.memories.models import CURRENT
from keepwell.workspaces.projects.settings import settings_of

_KINDS = {"semantic": "Semantic: a fact", "episodic": "Episodic: an event", "procedural": "Procedural: a how-to"}


@page("memories/new", Role.AGENT)
def new_memory(_visit: Visit, query: Scoped) -> Dialog:
    return Dialog("memories/add.html", {"query": query, "kinds": _KINDS})


@action("memories/add", Role.AGENT)
def add_memories(visit: Visit, form: Addition) -> Done | Dialog:
    def add(text: str) -> Outcome:
        return creating.remember(visit.actor, [form.proposal(text)])[0]

    texts = form.texts()
    if len(texts) > 1:
        return each(zip(texts, texts, strict=True), add, "added")
    return _opening(visit, add(texts[0]), "added")


@page("memories/<uuid:memory_id>/correction", Role.AGENT)
def memory_correction(visit: Visit, memory_id: UUID) -> Dialog:
    return _editing(visit, memory_id, "memories/correct.html")


@action("memories/<uuid:memory_id>/correct", Role.AGENT)
def correct_memory(visit: Visit, memory_id: UUID, form: Edit) -> Done:
    correction = form.correction(selectors.get_memory(visit.actor, memory_id))
    return _opening(visit, correcting.correct(visit.actor, [(memory_id, correction)])[0], "corrected")


@page("memories/<uuid:memory_id>/successor", Role.AGENT)
def memory_successor(visit: Visit, memory_id: UUID) -> Dialog:
    return _editing(visit, memory_id, "memories/supersede.html")


@action("memories/<uuid:memory_id>/supersede", Role.AGENT)
def supersede_memory(visit: Visit, memory_id: UUID, form: Edit) -> Done:
    successor = form.successor(selectors.get_memory(visit.actor, memory_id))
    return _opening(visit, creating.supersede(visit.actor, memory_id, successor), "added")


@action("memories/<uuid:memory_id>/verify", Role.AGENT)
def verify_memory(visit: Visit, memory_id: UUID) -> Done:
    return _opening(visit, correcting.verify(visit.actor, memory_id, reason=None), "verified")


@action("memories/<uuid:memory_id>/delete", Role.AGENT)
def delete_memory(visit: Visit, memory_id: UUID) -> Done:
    _confirm_deleting(visit, "this memory")
    return _opening(visit, deleting.delete(visit.actor, [memory_id])[0], "deleted")


@action("memories/<uuid:memory_id>/restore", Role.AGENT)
def restore_memory(visit: Visit, memory_id: UUID) -> Done:
    return _opening(visit, restoring.restore(visit.actor, [memory_id])[0], "restored")


@action("memories/change", Role.AGENT)
def change_memories(visit: Visit, form: Choice) -> Done | Dialog:
    actor = visit.actor
    ids = list(dict.fromkeys(form.ids))
    correction = form.correction()
    if not ids:
        raise Invalid("Tick at least one memory first.")
    these = "this memory" if len(ids) == 1 else f"these {len(ids)} memories"
    if form.act == "correct" and not correction.named:
        return Dialog("memories/correct_many.html", {"ids": ids, "these": these, "reason": form.reason})
    if form.act == "delete":
        _confirm_deleting(visit, these)
    acts: dict[str, tuple[str, Callable[[UUID], Outcome]]] = {
        "verify": ("verified", lambda one: correcting.verify(actor, one, reason=form.reason)),
        "correct": ("corrected", lambda one: correcting.correct(actor, [(one, correction)])[0]),
        "delete": ("deleted", lambda one: deleting.delete(actor, [one], reason=form.reason)[0]),
        "restore": ("restored", lambda one: restoring.restore(actor, [one], reason=form.reason)[0]),
    }
    verb, write = acts[form.act]
    rows = {row.id: row for row in selectors.readable(actor).filter(CURRENT, id__in=ids).only("id", "text", "kind")}
    # Observations first, since deleting their evidence would take them away.
    ids.sort(key=lambda one: one not in rows or rows[one].kind != "observation")
    return each(((rows[one].text if one in rows else str(one), one) for one in ids), write, verb)


def _editing(visit: Visit, memory_id: UUID, template: str) -> Dialog:
    state = selectors.get_memory(visit.actor, memory_id)
    kinds = {state.kind: state.kind.capitalize()} | _KINDS
    return Dialog(template, {"memory": state, "edit": Edit.of(state), "is_json": holds_json(state), "kinds": kinds})


def _confirm_deleting(visit: Visit, what: str) -> None:
    days = settings_of(visit.actor).restore_days
    detail = f"Searches no longer find a deleted memory. This project keeps it restorable for {days:g} days."
    visit.confirm(f"Delete {what}?", detail, button="Delete")


def _opening(visit: Visit, outcome: Outcome, verb: str) -> Done:
    return told(outcome, verb, to=visit.url("memory", outcome.memory.id))
