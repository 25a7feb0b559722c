"""Routes for snapshots and their branches."""

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Name, Paged, Shape
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.lifecycle.transfer import branches, comparing, restoring, snapshots
from keepwell.lifecycle.transfer.comparing import Comparing, Comparison
from keepwell.lifecycle.transfer.snapshots import ShownSnapshot
from keepwell.operations.shown import ShownOperation


class NewSnapshot(Shape):
    name: Name


class DeletedSnapshot(BaseModel):
    name: str
    deleted: bool = True


class NewBranch(Shape):
    project: Name
    """The name of the new project."""


@route("POST /snapshots", Role.ADMIN, {202: ShownOperation}, example={"name": "before-new-rules"})
def take_snapshot(actor: Actor, body: NewSnapshot) -> ShownOperation:
    """Take a snapshot of the project."""
    return ShownOperation.of(snapshots.start(actor, body.name))


@route("GET /snapshots", Role.ADMIN, {200: Listed[ShownSnapshot]})
def list_snapshots(actor: Actor, query: Paged) -> Listed[ShownSnapshot]:
    """List snapshots, newest first."""
    return listed(paginate(snapshots.snapshots(actor), NEWEST_FIRST, query), ShownSnapshot.of)


@route("GET /snapshots/{name}", Role.ADMIN, {200: ShownSnapshot})
def get_snapshot(actor: Actor, name: str) -> ShownSnapshot:
    """Describe a snapshot."""
    return ShownSnapshot.of(snapshots.get(actor, name))


@route("DELETE /snapshots/{name}", Role.ADMIN, {200: DeletedSnapshot})
def delete_snapshot(actor: Actor, name: str) -> DeletedSnapshot:
    """Delete a snapshot. Its branches stay."""
    snapshots.delete(actor, name)
    return DeletedSnapshot(name=name)


@route("GET /snapshots/{name}/changes", Role.ADMIN, {200: Comparison})
def compare_snapshot(actor: Actor, name: str, query: Comparing) -> Comparison:
    """List how the present, another snapshot or a branch differs from a snapshot."""
    return comparing.compare(actor, name, query)


@route("POST /snapshots/{name}/restore", Role.ADMIN, {202: ShownOperation})
def restore_snapshot(actor: Actor, name: str) -> ShownOperation:
    """Take the project back to a snapshot. The result names a new snapshot that undoes this."""
    return ShownOperation.of(restoring.start(actor, name))


@route("POST /snapshots/{name}/branches", Role.OWNER, {202: ShownOperation}, example={"project": "trial"})
def branch_snapshot(actor: Actor, name: str, body: NewBranch) -> ShownOperation:
    """Copy a snapshot into a new project."""
    return ShownOperation.of(branches.start(actor, name, body.project))
