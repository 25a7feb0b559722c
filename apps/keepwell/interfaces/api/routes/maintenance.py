"""Routes for changing the embedder, reindexing and compacting."""

from typing import Annotated

from pydantic import Field

from keepwell.core.actor import Actor, Role
from keepwell.core.shapes import Flag, Shape
from keepwell.interfaces.api.routing import route
from keepwell.lifecycle.maintenance import compaction, embedder_move, embedders, reindex
from keepwell.lifecycle.maintenance.embedders import EmbedderStatus
from keepwell.operations.shown import ShownOperation


class NewMove(Shape):
    model: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    """One of the `choices` in `GET /v1/embedder`. Without it, the server's own."""


class NewStoreCompaction(Shape):
    drop_old_vectors: Flag = False
    """Also drop the vectors of embedders that the workspace has left. It can then no longer be rolled back."""


@route("GET /embedder", Role.OWNER, {200: EmbedderStatus})
def get_embedder_status(actor: Actor) -> EmbedderStatus:
    """Read which embedder the workspace uses, how its latest move stands, and which models it may move to."""
    return embedders.status(actor)


@route("POST /embedder/move", Role.OWNER, {202: ShownOperation}, example={"model": "intfloat/e5-small-v2"})
def move_embedder(actor: Actor, body: NewMove) -> ShownOperation:
    """Move the workspace to another embedder. Search uses the present one until every passage has a new vector."""
    return ShownOperation.of(embedder_move.start(actor, embedders.chosen(body.model)))


@route("POST /embedder/rollback", Role.OWNER, {202: ShownOperation})
def roll_back_embedder(actor: Actor) -> ShownOperation:
    """Stop the move that is under way, or else go back to the previous embedder."""
    return ShownOperation.of(embedder_move.roll_back(actor))


@route("POST /reindex", Role.ADMIN, {202: ShownOperation})
def reindex_project(actor: Actor) -> ShownOperation:
    """Rebuild the project's projections. With an owner's key, also those of what the workspace shares."""
    return ShownOperation.of(reindex.start(actor, with_workspace=actor.has(Role.OWNER)))


@route("POST /compact", Role.OWNER, {202: ShownOperation}, example={"drop_old_vectors": False})
def compact_workspace(actor: Actor, body: NewStoreCompaction) -> ShownOperation:
    """Drop the workspace's projections that no read can reach. The ledger stays whole."""
    return ShownOperation.of(compaction.start(actor, drop_old_vectors=body.drop_old_vectors))
