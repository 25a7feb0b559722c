"""Starts maintenance operations, so that asking twice does not do the work twice."""

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core.actor import Actor
from keepwell.core.database import lock
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.operations import control
from keepwell.operations.models import OPEN, Operation
from keepwell.workspaces.audit import log


def lock_maintenance(actor: Actor) -> None:
    """Keeps anyone else from starting maintenance in the workspace until the transaction ends."""
    lock(f"maintenance {actor.workspace_id}")


def under_way(kind: str) -> QuerySet[Operation]:
    return Operation.objects.filter(kind=kind, status__in=OPEN, resend_at__isnull=False)


@transaction.atomic
def start_once(actor: Actor, kind: str, payload: JsonObject) -> Operation:
    """Starts an operation, or returns the one of the same kind and payload that is under way."""
    lock_maintenance(actor)
    if same := under_way(kind).filter(realm_id=actor.project_id, payload=payload).first():
        return same
    operation = control.start(actor, kind=kind, scope=Scope(), payload=payload)
    log.record(actor, f"{kind}.started", subject_id=operation.id)
    return operation
