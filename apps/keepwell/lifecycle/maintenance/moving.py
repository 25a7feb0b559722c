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
from keepwell.lifecycle.maintenance.pace import Pace, paced
from keepwell.lifecycle.maintenance.starting import start_once, take_turn, under_way
from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job, Postponed
from keepwell.store.passages import approximate, index, reembed
from keepwell.store.passages.models import Space
from keepwell.store.passages.reembed import Move
from keepwell.store.passages.space import changed_model, recorded, source_of

KIND = "reembed"
MOST_DIMENSIONS = 16_000  # pgvector's limit for a column
# Where writes never pause, this many tries at the switch are followed by one that embeds the rest while they wait.
PATIENT_TRIES = 3


@transaction.atomic
def start(actor: Actor, source: Source) -> Operation:
    """The same move, if it is under way, is returned. The operator's command follows one begun in any project."""
    actor.require_whole_workspace("Changing the embedder")
    take_turn(actor)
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
    take_turn(actor)
    running = under_way(KIND).select_for_update().first()
    if running and "space" in running.payload and actor.project_id in (running.realm_id, actor.workspace_id):
        return running
    runner.end(under_way(KIND), Operation.Status.CANCELLED)
    if running and "space" in running.payload:
        return start_once(actor, KIND, running.payload)
    active = Space.objects.filter(active=True).first()
    # Unless it had just switched, the stopped move has left the workspace where it should be.
    stays = running and active and (running.progress or {}).get("source", active.id) == active.id
    if (back := active if stays else previous_space()) is None:
        raise Conflict("There is no earlier embedder to go back to, or it was dropped.", code="nothing_to_roll_back")
    return start_once(actor, KIND, {"space": back.id, "name": back.name, "address": back.address})


def previous_space() -> Space | None:
    return Space.objects.filter(active=False, dropping=False, left_at__isnull=False).order_by("left_at").last()


def process(job: Job) -> Commit:
    with paced(job) as pace:
        target = _target(job)
        if not target.active:
            _carry_over(pace, Move(Space.objects.get(active=True), target, backwards="space" in job.payload))
    result: JsonObject = {"model": target.name, "dimensions": target.dimensions, "embedded": pace.counts["embedded"]}
    return lambda: result | {"outcome": "moved" if "source" in pace.place else "unchanged"}


def _target(job: Job) -> Space:
    """Its embedder has answered, so the workspace never switches to one that does not work."""
    spaces = Space.objects.filter(dropping=False)
    if "space" in job.payload:
        if (target := spaces.filter(id=job.payload["space"]).first()) is None:
            raise Conflict("The earlier embedder's vectors have been dropped.", code="nothing_to_roll_back")
        if not target.active:
            index.vectors_in(target, ["."])
        return target
    embedder = get_embedder(source_of(**job.payload))
    if (dimensions := len(embedder.embed_query("."))) > MOST_DIMENSIONS:
        raise Invalid(f"{job.payload['name']} has {dimensions:,} dimensions; at most {MOST_DIMENSIONS:,} are stored.")
    with job.step():
        lock("first space")
        created = {**job.payload, "dimensions": dimensions, "active": not spaces.filter(active=True).exists()}
        target, _ = spaces.update_or_create(model=embedder.identity, defaults=job.payload, create_defaults=created)
        if target.dimensions != dimensions:
            raise Conflict(changed_model(target).detail, code="embedder_changed")
    return target


def _carry_over(pace: Pace, move: Move) -> None:
    if pace.place.get("source") != move.source.id:
        pace.note(stage="embedding", done=0, total=move.uncopied().count(), source=move.source.id)
    while _catch_up(pace, move) > reembed.BATCH:
        pass
    _prepare_searches(pace, move)
    tries = 0
    while True:
        _catch_up(pace, move)
        if pace.alone(partial(_switch, pace, move, finishing=tries >= PATIENT_TRIES)):
            return
        tries += 1


def _catch_up(pace: Pace, move: Move) -> int:
    """Copies all that has been written so far, and says how much that was."""
    up_to = pace.alone(reembed.latest_id)
    copied = 0
    while copies := move.embed_next(up_to):
        with pace.job.step():
            stored = move.store(copies)
        copied += stored
        pace.counts["embedded"] += stored
        done = pace.place["done"] + stored
        pace.note(stage="embedding", done=done, total=max(done, pace.place["total"]))
        if not stored:
            time.sleep(0.1)  # for whoever is deleting them
    with pace.job.step():
        move.reach(up_to)
    return copied


def _prepare_searches(pace: Pace, move: Move) -> None:
    """So that the first search after the switch is planned and indexed as well as the last one before it."""
    wants_index = Space.objects.get(id=move.source.id).wants_index
    if wants_index and not approximate.is_indexed(move.target):
        pace.note(stage="indexing")
        Space.objects.filter(id=move.target.id).update(wants_index=True)
        if not approximate.build_index(move.target):
            raise Postponed
    sql("ANALYZE passages_passage; SELECT").fetch()


def _switch(pace: Pace, move: Move, *, finishing: bool) -> bool:
    if finishing:
        pace.counts["embedded"] += move.store(move.embed_next(reembed.latest_id()))
    if move.uncopied().exists():
        return False
    move.switch()
    return True
