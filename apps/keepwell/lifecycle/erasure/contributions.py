"""Removes what a user wrote in the project record, through a key or an MCP call that was bound to them."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from keepwell.core.actor import Actor, Origin
from keepwell.core.scope import Scope
from keepwell.core.sql import sql
from keepwell.lifecycle.erasure import ledger_search, tables
from keepwell.lifecycle.erasure.memory_removal import MemoryRemover
from keepwell.lifecycle.erasure.progress import RemovalProgress
from keepwell.operations import idempotency
from keepwell.operations.models import StoredReply
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing
from keepwell.store.policy.models import Review
from keepwell.store.review.signoff import PROJECT
from keepwell.writing.work import journal
from keepwell.writing.work.authorship import without_author
from keepwell.writing.work.models import Revision, Work


def erase(actor: Actor, user_id: str, progress: RemovalProgress, before: datetime | None) -> None:
    """Removes the user's proposals, and their words in tasks. With `before`, what they wrote later stays."""
    by_user: dict[str, object] = {"author": user_id}
    if before:
        by_user["created_at__lt"] = before
    _erase_proposals(actor, progress, by_user)
    revisions = Revision.objects.filter(work__realm_id=actor.project_id, **by_user)
    task_ids = list(revisions.values_list("work__task_id", flat=True).distinct())
    for task_id in task_ids:
        with progress.step() as removed:
            if task := journal.locked(actor, PROJECT, task_id):
                removed += _erase_from_task(task, set(revisions.filter(work=task).values_list("version", flat=True)))
                removed[tables.store_of(StoredReply)] += _blank_replies(actor.project_id, task_id)


def authors(realm_id: UUID) -> Iterator[Scope]:
    """Yields the users who have written in this project's record."""
    for rows in (Revision.objects.filter(work__realm_id=realm_id), Review.objects.filter(realm_id=realm_id)):
        yield from map(Scope, rows.exclude(author="").values_list("author", flat=True).distinct())


def _erase_proposals(actor: Actor, progress: RemovalProgress, by_user: dict[str, object]) -> None:
    """Removes the proposals that match `by_user`, except those that an admin has signed off.

    The admin vouches for those, so they stay. If the admin reworded one, its earlier wording is removed.
    """
    realm_id = actor.project_id
    reviews = Review.objects.filter(realm_id=realm_id, **by_user)
    proposed = set(reviews.values_list("memory_id", flat=True))
    if not proposed:
        return
    rows = Memory.objects.filter(CURRENT, realm_id=realm_id, id__in=proposed)
    signed_off = set(rows.filter(origin=Origin.ADMIN, standing=Standing.ACCEPTED).values_list("id", flat=True))
    remover = MemoryRemover(actor, realm_id, progress, "erased")
    remover.remove(sorted(proposed - signed_off))
    remover.restate([id_ for id_ in signed_off if _was_reworded(realm_id, id_)], lambda state: state)
    with progress.step() as removed:
        removed["proposal_authors"] += reviews.update(author="")


def _was_reworded(realm_id: UUID, memory_id: UUID) -> bool:
    states = [step.state for step in ledger_search.history(realm_id, memory_id)]
    return any((state.text, state.metadata) != (states[-1].text, states[-1].metadata) for state in states)


def _erase_from_task(task: Work, versions: set[int]) -> Counter[str]:
    """Deletes a task that the user started. Any other task keeps all its versions, without the user's words."""
    revisions = list(journal.history(task).order_by("version"))
    by_user = [revision.version in versions for revision in revisions]
    if by_user[0]:
        return tables.delete(Work.objects.filter(id=task.id))
    states = without_author([revision.state for revision in revisions], by_user)
    for revision, state in zip(revisions, states, strict=True):
        revision.state = state
        if revision.version in versions:
            revision.reason = ""
            revision.author = ""
    Revision.objects.bulk_update(revisions, ["state", "reason", "author"], batch_size=200)
    task.state = states[-1]
    task.save(update_fields=["state"])
    return Counter({tables.store_of(Revision): len(versions)})


def _blank_replies(project_id: UUID, task_id: str) -> int:
    """Blanks every stored reply that showed the task, whoever received it, since it quotes the task."""
    shows_task = sql("position(%s::bytea IN body) > 0", f'"id":"{task_id}"'.encode())
    return idempotency.blank(StoredReply.objects.filter(shows_task.condition, project_id=project_id))
