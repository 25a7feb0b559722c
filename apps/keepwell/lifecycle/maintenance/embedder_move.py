"""Moves a workspace to another embedder, or back to the last one, as an operation."""

import time
from functools import partial

from django.db import transaction

from keepwell.core.actor import Actor
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, Invalid
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import sql
from keepwell.language.inference.embedder import get_embedder
from keepwell.language.inference.endpoint import Source
from keepwell.lifecycle.maintenance.starting import lock_maintenance, start_once, under_way
from keepwell.lifecycle.maintenance.time_slices import SlicedJob, in_slices
from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job, Postponed
from keepwell.store.passages import approximate, index, reembed
from keepwell.store.passages.models import Space
from keepwell.store.passages.reembed import Move
from keepwell.store.passages.space import changed_model, recorded, source_of

KIND = "reembed"
MOST_DIMENSIONS = 16_000  # pgvector's limit for a column
# If writes never pause, this many tries at the switch are followed by one that embeds the rest while writers wait.
TRIES_BEFORE_BLOCKING = 3


@transaction.atomic
def start(actor: Actor, source: Source) -> Operation:
    """Starts a move, or returns the same move if it is under way.

    The operator's command is given one that was begun in any project.
    """
    actor.require_whole_workspace("Changing the embedder")
    lock_maintenance(actor)
    payload = recorded(source)
    if running := under_way(KIND).first():
        same = source_of(running.payload["name"], running.payload["address"]) == source_of(**payload)
        if same and actor.project_id in (running.realm_id, actor.workspace_id):
            return running
        raise Conflict(
            f"A move to {running.payload['name']} is under way; wait for it, or roll it back.", code="move_under_way"
        )
    return start_once(actor, KIND, payload)


@transaction.atomic
def roll_back(actor: Actor) -> Operation:
    """Stops a move that is under way, or else returns to the embedder that the last move left."""
    actor.require_whole_workspace("Changing the embedder")
    lock_maintenance(actor)
    running = under_way(KIND).select_for_update().first()
    if running and "space" in running.payload and actor.project_id in (running.realm_id, actor.workspace_id):
        return running
    runner.end(under_way(KIND), Operation.Status.CANCELLED)
    if running and "space" in running.payload:
        return start_once(actor, KIND, running.payload)
    active = Space.objects.filter(active=True).first()
    # Unless it had just switched, the stopped move has left the workspace where it should be.
    not_switched = running and active and (running.progress or {}).get("source", active.id) == active.id
    back = active if not_switched else previous_space()
    if back is None:
        raise Conflict("There is no earlier embedder to go back to, or it was dropped.", code="nothing_to_roll_back")
    return start_once(actor, KIND, {"space": back.id, "name": back.name, "address": back.address})


def previous_space() -> Space | None:
    return Space.objects.filter(active=False, dropping=False, left_at__isnull=False).order_by("left_at").last()


def process(job: Job) -> Commit:
    with in_slices(job) as sliced:
        target = _target(job)
        if not target.active:
            _copy_and_switch(sliced, Move(Space.objects.get(active=True), target, backwards="space" in job.payload))
    result: JsonObject = {"model": target.name, "dimensions": target.dimensions, "embedded": sliced.counts["embedded"]}
    return lambda: result | {"outcome": "moved" if "source" in sliced.progress else "unchanged"}


def _target(job: Job) -> Space:
    """Returns the space to move to, once its embedder has answered, so that no move ends at a broken one."""
    spaces = Space.objects.filter(dropping=False)
    if "space" in job.payload:
        target = spaces.filter(id=job.payload["space"]).first()
        if target is None:
            raise Conflict("The earlier embedder's vectors have been dropped.", code="nothing_to_roll_back")
        if not target.active:
            index.vectors_in(target, ["."])
        return target
    embedder = get_embedder(source_of(**job.payload))
    dimensions = len(embedder.embed_query("."))
    if dimensions > MOST_DIMENSIONS:
        raise Invalid(f"{job.payload['name']} has {dimensions:,} dimensions; at most {MOST_DIMENSIONS:,} are stored.")
    with job.step():
        lock("first space")
        created = {**job.payload, "dimensions": dimensions, "active": not spaces.filter(active=True).exists()}
        target, _ = spaces.update_or_create(model=embedder.identity, defaults=job.payload, create_defaults=created)
        if target.dimensions != dimensions:
            raise Conflict(changed_model(target).detail, code="embedder_changed")
    return target


def _copy_and_switch(sliced: SlicedJob, move: Move) -> None:
    if sliced.progress.get("source") != move.source.id:
        sliced.save_progress(stage="embedding", done=0, total=move.uncopied().count(), source=move.source.id)
    while _catch_up(sliced, move) > reembed.BATCH:
        pass
    _prepare_searches(sliced, move)
    tries = 0
    while True:
        _catch_up(sliced, move)
        if sliced.without_writers(partial(_switch, sliced, move, finishing=tries >= TRIES_BEFORE_BLOCKING)):
            return
        tries += 1


def _catch_up(sliced: SlicedJob, move: Move) -> int:
    """Copies every passage that has been written so far, and returns how many there were."""
    up_to = sliced.without_writers(reembed.latest_id)
    copied = 0
    while copies := move.embed_next(up_to):
        with sliced.job.step():
            stored = move.store(copies)
        copied += stored
        sliced.counts["embedded"] += stored
        done = sliced.progress["done"] + stored
        sliced.save_progress(stage="embedding", done=done, total=max(done, sliced.progress["total"]))
        if not stored:
            time.sleep(0.1)  # someone is deleting these passages, and needs a moment
    with sliced.job.step():
        move.record_progress(up_to)
    return copied


def _prepare_searches(sliced: SlicedJob, move: Move) -> None:
    """Builds the new space's index and statistics, so that searches are as fast right after the switch."""
    wants_index = Space.objects.get(id=move.source.id).wants_index
    if wants_index and not approximate.is_indexed(move.target):
        sliced.save_progress(stage="indexing")
        Space.objects.filter(id=move.target.id).update(wants_index=True)
        if not approximate.build_index(move.target):
            raise Postponed
    sql("ANALYZE passages_passage; SELECT").fetch()


def _switch(sliced: SlicedJob, move: Move, *, finishing: bool) -> bool:
    if finishing:
        sliced.counts["embedded"] += move.store(move.embed_next(reembed.latest_id()))
    if move.uncopied().exists():
        return False
    move.switch()
    return True
