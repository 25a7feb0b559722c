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


def take_turn(actor: Actor) -> None:
    """Until the transaction ends, nobody else starts maintenance in the workspace."""
    lock(f"maintenance {actor.workspace_id}")


def under_way(kind: str) -> QuerySet[Operation]:
    return Operation.objects.filter(kind=kind, status__in=OPEN, resend_at__isnull=False)


@transaction.atomic
def start_once(actor: Actor, kind: str, payload: JsonObject) -> Operation:
    take_turn(actor)
    if same := under_way(kind).filter(realm_id=actor.project_id, payload=payload).first():
        return same
    operation = control.start(actor, kind=kind, scope=Scope(), payload=payload)
    log.record(actor, f"{kind}.started", subject_id=operation.id)
    return operation
