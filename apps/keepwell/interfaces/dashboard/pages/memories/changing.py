"""Adds, corrects, supersedes, verifies, deletes and restores memories, one or many at a time."""

from collections.abc import Callable
from uuid import UUID

from keepwell.core.actor import Role
from keepwell.core.errors import Invalid
from keepwell.core.shapes import Scoped
from keepwell.interfaces.dashboard.pages.memories.forms import AddForm, BulkForm, EditForm, holds_json
from keepwell.interfaces.dashboard.pages.memories.outcomes import report_outcome, write_each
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
def add_memories(visit: Visit, form: AddForm) -> Done | Dialog:
    def add(text: str) -> Outcome:
        return creating.remember(visit.actor, [form.proposal(text)])[0]

    texts = form.texts()
    if len(texts) > 1:
        return write_each(zip(texts, texts, strict=True), add, "added")
    return _open_memory(visit, add(texts[0]), "added")


@page("memories/<uuid:memory_id>/correction", Role.AGENT)
def memory_correction(visit: Visit, memory_id: UUID) -> Dialog:
    return _edit_dialog(visit, memory_id, "memories/correct.html")


@action("memories/<uuid:memory_id>/correct", Role.AGENT)
def correct_memory(visit: Visit, memory_id: UUID, form: EditForm) -> Done:
    correction = form.correction(selectors.get_memory(visit.actor, memory_id))
    return _open_memory(visit, correcting.correct(visit.actor, [(memory_id, correction)])[0], "corrected")


@page("memories/<uuid:memory_id>/successor", Role.AGENT)
def memory_successor(visit: Visit, memory_id: UUID) -> Dialog:
    return _edit_dialog(visit, memory_id, "memories/supersede.html")


@action("memories/<uuid:memory_id>/supersede", Role.AGENT)
def supersede_memory(visit: Visit, memory_id: UUID, form: EditForm) -> Done:
    successor = form.successor(selectors.get_memory(visit.actor, memory_id))
    return _open_memory(visit, creating.supersede(visit.actor, memory_id, successor), "added")


@action("memories/<uuid:memory_id>/verify", Role.AGENT)
def verify_memory(visit: Visit, memory_id: UUID) -> Done:
    return _open_memory(visit, correcting.verify(visit.actor, memory_id, reason=None), "verified")


@action("memories/<uuid:memory_id>/delete", Role.AGENT)
def delete_memory(visit: Visit, memory_id: UUID) -> Done:
    _confirm_deleting(visit, "this memory")
    return _open_memory(visit, deleting.delete(visit.actor, [memory_id])[0], "deleted")


@action("memories/<uuid:memory_id>/restore", Role.AGENT)
def restore_memory(visit: Visit, memory_id: UUID) -> Done:
    return _open_memory(visit, restoring.restore(visit.actor, [memory_id])[0], "restored")


@action("memories/change", Role.AGENT)
def change_memories(visit: Visit, form: BulkForm) -> Done | Dialog:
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
    writes: dict[str, tuple[str, Callable[[UUID], Outcome]]] = {
        "verify": ("verified", lambda memory_id: correcting.verify(actor, memory_id, reason=form.reason)),
        "correct": ("corrected", lambda memory_id: correcting.correct(actor, [(memory_id, correction)])[0]),
        "delete": ("deleted", lambda memory_id: deleting.delete(actor, [memory_id], reason=form.reason)[0]),
        "restore": ("restored", lambda memory_id: restoring.restore(actor, [memory_id], reason=form.reason)[0]),
    }
    verb, write = writes[form.act]
    rows = {row.id: row for row in selectors.readable(actor).filter(CURRENT, id__in=ids).only("id", "text", "kind")}
    # Observations go first, since deleting their evidence would already remove them.
    ids.sort(key=lambda memory_id: memory_id not in rows or rows[memory_id].kind != "observation")
    return write_each(
        ((rows[memory_id].text if memory_id in rows else str(memory_id), memory_id) for memory_id in ids), write, verb
    )


def _edit_dialog(visit: Visit, memory_id: UUID, template: str) -> Dialog:
    state = selectors.get_memory(visit.actor, memory_id)
    kinds = {state.kind: state.kind.capitalize()} | _KINDS
    return Dialog(template, {"memory": state, "edit": EditForm.of(state), "is_json": holds_json(state), "kinds": kinds})


def _confirm_deleting(visit: Visit, what: str) -> None:
    days = settings_of(visit.actor).restore_days
    detail = f"Searches no longer find a deleted memory. This project keeps it restorable for {days:g} days."
    visit.confirm(f"Delete {what}?", detail, button="Delete")


def _open_memory(visit: Visit, outcome: Outcome, verb: str) -> Done:
    return report_outcome(outcome, verb, to=visit.url("memory", outcome.memory.id))
