"""Routes for the working state of runs. Run ids may hold any character, so they go in the query or the body."""

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import paginate
from keepwell.core.shapes import Paged
from keepwell.interfaces.api.routes.memories import Deleted
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.writing.work import journal, runs
from keepwell.writing.work.requests import NewRun, RunEdit, RunEnd, RunIds, RunListing
from keepwell.writing.work.shown import Run, SavedRun, WorkRevision

_RUN = {"run_id": "import/2025-06-10", "user_id": "u1"}


class RunHistory(RunIds, Paged):
    pass


@route("POST /runs", Role.AGENT, {201: SavedRun, 200: SavedRun}, example={**_RUN, "goal": "Import the old invoices."})
def start_run(actor: Actor, body: NewRun) -> tuple[int, SavedRun]:
    """Start a run, or resume it.

    If the run exists with this goal, nothing changes, and the reply is a 200 with its state.
    """
    saved = runs.start_run(actor, body)
    return 201 if saved.created else 200, runs.shown(saved)


@route("GET /runs", Role.READER, {200: Listed[Run]})
def list_runs(actor: Actor, query: RunListing) -> Listed[Run]:
    """List unfinished runs, or those of other statuses, newest first."""
    return listed(runs.list_runs(actor, query), Run.of)


@route("DELETE /runs", Role.AGENT, {200: Deleted})
def delete_runs(actor: Actor, query: RunIds) -> Deleted:
    """Delete the working state and history of a run, or of every run of a user or an agent."""
    return Deleted(deleted=runs.delete_runs(actor, query))


@route("GET /runs/state", Role.READER, {200: Run})
def get_run(actor: Actor, query: RunIds) -> Run:
    """Read a run's working state."""
    return Run.of(runs.get_run(actor, query))


@route(
    "PATCH /runs/state",
    Role.AGENT,
    {200: SavedRun},
    example={**_RUN, "add_completed": ["Imported 2023."], "next_step": "Import 2024.", "version": 1},
)
def update_run(actor: Actor, body: RunEdit) -> SavedRun:
    """Change a run's working state.

    409 if `version` is no longer current, or if the status cannot follow the present one.
    """
    return runs.shown(runs.update_run(actor, body))


@route("GET /runs/history", Role.READER, {200: Listed[WorkRevision]})
def run_history(actor: Actor, query: RunHistory) -> Listed[WorkRevision]:
    """List the versions of a run's working state, oldest first."""
    return listed(paginate(journal.history(runs.get_run(actor, query)), ["version"], query), WorkRevision.of)


@route("POST /runs/finish", Role.AGENT, {200: SavedRun}, example={**_RUN, "episode": {"lesson": "Import by year."}})
def finish_run(actor: Actor, body: RunEnd) -> SavedRun:
    """Finish a run and, if asked, record an episode that later runs can recall."""
    return runs.finish_run(actor, body)
