"""The working state of runs: starting, updating, finding and finishing them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db import transaction

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Conflict, Invalid, NotFound
from keepwell.core.paging import NEWEST_FIRST, Page, paginate
from keepwell.core.scope import Scope
from keepwell.store.actions import creating
from keepwell.store.actions.ledger_writes import Outcome
from keepwell.store.actions.placing import Draft
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories import visibility
from keepwell.store.memories.kinds import Episode
from keepwell.store.policy.decisions import judged, recording_refusals
from keepwell.store.policy.evidence import scope_for_evidence
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.verdicts import Rulebook
from keepwell.workspaces.audit import log
from keepwell.writing.work import board, journal
from keepwell.writing.work.journal import Saved
from keepwell.writing.work.models import Work
from keepwell.writing.work.progress import Progress
from keepwell.writing.work.requests import NewRun, RunEdit, RunEnd, RunEpisode, RunIds, RunListing
from keepwell.writing.work.shown import RecordedEpisode, SavedRun

# Several agents can each keep state under one run id.
_MOST_RECALLED = 10


@transaction.atomic
def start_run(actor: Actor, new: NewRun) -> Saved:
    scope = scope_for_evidence(actor, _scope(actor, new), new.namespace)
    if run := journal.locked(actor, scope):
        if run.namespace != new.namespace:
            raise Conflict("This run exists, in another namespace.", code="run_exists")
        return journal.begin_again(actor, run, new.goal)
    _require_tasks(actor, new.given)
    return journal.begin(actor, scope, new.namespace, new.given)


@transaction.atomic
def update_run(actor: Actor, edit: RunEdit) -> Saved:
    if not edit.given:
        raise Invalid("Name at least one field to change.")
    return _advance(actor, edit, edit.given)


def finish_run(actor: Actor, end: RunEnd) -> SavedRun:
    """Finishes a run, and records its episode if asked. If policy refuses the episode, the run does not finish."""
    with recording_refusals(), transaction.atomic():
        saved = _advance(actor, end, end.given | {"status": end.status.value})
        if end.episode is None:
            return shown(saved)
        rulebook = rulebook_of(actor)
        [outcome] = creating.store(actor, rulebook, [episode_draft(actor, rulebook, saved.work, end.episode)])
        return with_episode(saved, outcome)


@transaction.atomic
def delete_runs(actor: Actor, ids: RunIds) -> int:
    """Deletes runs with their history. Their episodes are memories, and stay."""
    actor.require(Role.AGENT, "Deleting")
    if not ids.scope.ids:
        raise Invalid("Name at least one of user_id, agent_id and run_id to delete by.", code="scope_required")
    rows = Work.objects.filter(visibility.managed(actor, ids.scope).condition)
    # Locked first, so that no writer adds a revision between the two deletions.
    found = list(rows.order_by("id").select_for_update().values_list("id", flat=True))
    Work.objects.filter(id__in=found).only("id").delete()
    if found:
        log.record(actor, "run.deleted", runs=len(found))
    return len(found)


def get_run(actor: Actor, ids: RunIds) -> Work:
    id_ = journal.work_id(actor, _scope(actor, ids))
    return _found(actor, Work.objects.filter(realm_id=actor.project_id, id=id_).first())


def locked_run(actor: Actor, ids: RunIds) -> Work:
    actor.require(Role.AGENT, "Writing")
    run = _found(actor, journal.locked(actor, _scope(actor, ids)))
    scope_for_evidence(actor, run.scope, run.namespace)
    return run


def list_runs(actor: Actor, listing: RunListing) -> Page[Work]:
    rows = Work.objects.filter(visibility.managed(actor, listing.scope).condition, shared="", status__in=listing.status)
    return paginate(rows, NEWEST_FIRST, listing)


def recallable(actor: Actor, named: Scope) -> list[Work]:
    """Returns the states of the named run that a search in this scope may see. With no run, it makes no query."""
    if named.shared:
        return []
    run_id = actor.stamp(named).run_id
    if not run_id:
        return []
    rows = Work.objects.filter(visibility.recallable(actor, named).condition, realm_id=actor.project_id, run_id=run_id)
    return list(rows.order_by("-updated_at", "id")[:_MOST_RECALLED])


def episode_draft(actor: Actor, rulebook: Rulebook, run: Work, given_episode: RunEpisode) -> Draft:
    """Drafts a run's episode. It belongs to the run's user and agent, so that their later runs recall it."""
    lasting = replace(run.scope, run_id="").ids or run.scope.ids
    progress = run.progress
    memory = NewMemory.model_validate(
        {
            **lasting,
            "namespace": run.namespace,
            "episode": episode_of(progress, given_episode),
            "metadata": {"run_id": run.run_id, "run_status": progress.status.value},
        }
    )
    new = creating.draft(actor, rulebook, memory)
    judged(actor, rulebook, new.write)
    return new


def episode_of(progress: Progress, given_episode: RunEpisode) -> Episode:
    steps: list[str] = []
    for step in reversed(progress.completed):
        if steps and sum(map(len, steps)) + len(step) > limits.STEP_CHARACTERS:
            break
        steps.insert(0, step)
    blocked = f", blocked by: {'; '.join(progress.blocked_by)}" if progress.blocked_by else ""
    outcome = f"{progress.status}{blocked}"[: limits.STEP_CHARACTERS]
    defaults = {"situation": progress.goal, "action": "; ".join(steps) or None, "outcome": outcome}
    return Episode.model_validate(defaults | given_episode.model_dump(exclude_none=True))


def with_episode(saved: Saved, outcome: Outcome) -> SavedRun:
    saved.work.episode_id = outcome.memory.id
    saved.work.save(update_fields=["episode_id"])
    return SavedRun.of(
        saved.work,
        redactions=Counter(saved.redactions) + Counter(outcome.redactions),
        episode=RecordedEpisode(id=outcome.memory.id, review_id=outcome.review_id),
    )


def shown(saved: Saved) -> SavedRun:
    return SavedRun.of(saved.work, redactions=saved.redactions)


def _advance(actor: Actor, edit: RunEdit, given: Mapping[str, Any]) -> Saved:
    run = locked_run(actor, edit)
    _require_tasks(actor, given)
    return journal.advance(actor, run, given, version=edit.version, reason=edit.reason)


def _require_tasks(actor: Actor, given: Mapping[str, Any]) -> None:
    wanted = set(given.get("task_ids", ()))
    if missing := wanted - set(board.named(actor, wanted).values_list("task_id", flat=True)):
        raise Invalid.field("task_ids", f"there is no task {', '.join(sorted(missing))}")


def _scope(actor: Actor, ids: RunIds) -> Scope:
    scope = actor.stamp(ids.scope)
    if not scope.run_id:
        raise Invalid.field("run_id", "is required")
    return scope


def _found(actor: Actor, run: Work | None) -> Work:
    if run is None or (actor.namespaces and run.namespace not in actor.namespaces):
        raise NotFound("There is no such run. Its user_id and agent_id must be those that it was started with.")
    return run
