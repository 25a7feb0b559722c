"""Routes for erasures, their receipts, and deleting a project or a workspace."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.scope import Scope
from keepwell.core.shapes import Name, Paged, Shape
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.lifecycle.erasure import project_deletion, receipts, user_erasure
from keepwell.lifecycle.erasure.models import Erasure
from keepwell.lifecycle.erasure.receipts import Receipt
from keepwell.operations.shown import ShownOperation


class ErasedIds(Shape):
    """Several ids narrow it to the records that carry them all."""

    user_id: Name | None = None
    agent_id: Name | None = None
    run_id: Name | None = None

    @property
    def scope(self) -> Scope:
        return Scope(self.user_id or "", self.agent_id or "", self.run_id or "")


class ErasureListing(ErasedIds, Paged):
    pass


class ShownErasure(BaseModel):
    id: UUID
    """Also its operation's."""
    status: Literal["unfinished", "finished"]
    receipt: Receipt | None
    created_at: datetime

    @classmethod
    def of(cls, erasure: Erasure) -> Self:
        return cls.model_validate(vars(erasure) | {"status": "finished" if erasure.receipt else "unfinished"})


class ReceiptKey(BaseModel):
    algorithm: Literal["Ed25519"]
    public_key: str


class WorkspaceConfirmation(Shape):
    confirm: Name
    """The workspace's name."""


@route("POST /erasures", Role.ADMIN, {202: ShownOperation}, example={"user_id": "ana"})
def erase(actor: Actor, body: ErasedIds) -> ShownOperation:
    """Remove a user, an agent or a run for good. The operation's result is a signed receipt."""
    return ShownOperation.of(user_erasure.erase(actor, body.scope))


@route("GET /erasures", Role.ADMIN, {200: Listed[ShownErasure]})
def list_erasures(actor: Actor, query: ErasureListing) -> Listed[ShownErasure]:
    """List erasures with their receipts, newest first. With ids, only those that named them."""
    return listed(paginate(user_erasure.erasures(actor, query.scope), NEWEST_FIRST, query), ShownErasure.of)


@route("GET /erasures/public-key", Role.READER, {200: ReceiptKey})
def get_receipt_key(actor: Actor) -> ReceiptKey:
    """Read the key that checks this server's receipts."""
    return ReceiptKey(algorithm="Ed25519", public_key=receipts.public_key())


@route("GET /erasures/{erasure_id}", Role.ADMIN, {200: ShownErasure})
def get_erasure(actor: Actor, erasure_id: UUID) -> ShownErasure:
    """Read an erasure, with its receipt."""
    return ShownErasure.of(user_erasure.get_erasure(actor, erasure_id))


# These two are marked `reads` so that they ignore an Idempotency-Key: they remove the place where a reply is stored.
@route("DELETE /projects/{project_id}", Role.OWNER, {200: Receipt}, reads=True)
def delete_project(actor: Actor, project_id: UUID) -> Receipt:
    """Delete a project of this workspace for good, with its keys and files."""
    return project_deletion.delete_project(actor, project_id)


@route("DELETE /workspace", Role.OWNER, {200: Receipt}, reads=True)
def delete_workspace(actor: Actor, query: WorkspaceConfirmation) -> Receipt:
    """Delete this workspace for good, with all its projects."""
    return project_deletion.delete_workspace(actor, confirm=query.confirm)
