"""Routes for a project's audit log and ledger."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from keepwell.core.actor import Actor, Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import JsonObject, Name, Paged
from keepwell.interfaces.api.routing import Listed, listed, route
from keepwell.store.memories import chain
from keepwell.workspaces.audit import log


class AuditEvent(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    event: str
    role: Role
    key_id: UUID | None
    """Null for a command on the server."""
    subject_id: UUID | None
    details: JsonObject
    created_at: datetime


class AuditListing(Paged):
    event: Name | None = None


class LedgerCheck(BaseModel):
    intact: bool
    project: chain.Check
    workspace: chain.Check
    """Of the records that the whole workspace shares."""


@route("GET /audit", Role.ADMIN, {200: Listed[AuditEvent]})
def list_audit_events(actor: Actor, query: AuditListing) -> Listed[AuditEvent]:
    """List changes to keys, settings and rules, and decided reviews, newest first."""
    events = log.events(actor).filter(**query.model_dump(include={"event"}, exclude_none=True))
    return listed(paginate(events, NEWEST_FIRST, query), AuditEvent.model_validate)


@route("GET /ledger/verify", Role.ADMIN, {200: LedgerCheck})
def verify_ledger(actor: Actor) -> LedgerCheck:
    """Check the ledger's hash chain, and name the first broken entry."""
    project, workspace = chain.verify_all(actor)
    return LedgerCheck(intact=not (project.broken or workspace.broken), project=project, workspace=workspace)
