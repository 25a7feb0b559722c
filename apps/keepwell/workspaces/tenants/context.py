"""Points this thread's queries at one workspace, or at each in order."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast
from uuid import UUID

from django.db import connection

from keepwell.workspaces.tenants.models import Workspace

logger = logging.getLogger(__name__)


def schema_of(workspace_id: UUID) -> str:
    return f"ws_{workspace_id.hex}"


def current_schema() -> str:
    return cast(str, cast(Any, connection).schema_name)


@contextmanager
def in_workspace(workspace_id: UUID) -> Iterator[None]:
    """Evaluate querysets inside the block: a lazy one runs against whichever workspace is current by then."""
    tenant_connection = cast(Any, connection)
    previous = current_schema()
    tenant_connection.set_schema(schema_of(workspace_id))
    try:
        yield
    finally:
        tenant_connection.set_schema(previous)


def workspace_ids() -> list[UUID]:
    return list(Workspace.objects.order_by("created_at").values_list("id", flat=True))


def in_every_workspace(work: Callable[[UUID], None]) -> None:
    in_workspaces(workspace_ids(), work)


def in_workspaces(ids: Iterable[UUID], work: Callable[[UUID], None]) -> None:
    for workspace_id in ids:
        try:
            with in_workspace(workspace_id):
                work(workspace_id)
        except Exception:
            # One broken workspace must not stop the others' upkeep.
            logger.exception("%s failed in workspace %s", work.__name__, workspace_id)
