"""Keeps the vectors of two embedding models apart."""

from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction

from keepwell.core.errors import Unavailable
from keepwell.core.locks import lock
from keepwell.core.sql import sql
from keepwell.inference.embedder import embedder_identity, get_embedder
from keepwell.passages.models import Space
from keepwell.tenants.context import in_workspace, workspace_ids


class ActiveSpace(NamedTuple):
    id: int
    model: str
    name: str
    dimensions: int


def current_space() -> ActiveSpace:
    """This workspace's space; the first use records the configured model as its own."""
    space = _active()
    if space is None:
        described = configured_space()
        with transaction.atomic():
            lock("first space")
            Space.objects.get_or_create(active=True, defaults=described)
        return current_space()
    _require_configured(space)
    return space


def configured_space() -> dict[str, Any]:
    embedder = get_embedder()
    return {"model": embedder.identity, "name": settings.EMBEDDING_MODEL, "dimensions": embedder.dimensions}


def _active() -> ActiveSpace | None:
    rows = sql(f"SELECT {', '.join(ActiveSpace._fields)} FROM passages_space WHERE active").fetch()
    return ActiveSpace(*rows[0]) if rows else None


def check_all_workspaces() -> None:
    for workspace_id in workspace_ids():
        with in_workspace(workspace_id):
            if space := _active():
                _require_configured(space)


def _require_configured(space: ActiveSpace) -> None:
    if space.model != (configured := embedder_identity()):
        raise Unavailable(
            f"This store was embedded with {space.name} ({space.model}), "
            f"but the server is set to use {settings.EMBEDDING_MODEL} ({configured}): "
            "set KEEPWELL_EMBEDDING_MODEL back, or run `keepwell reembed` to move the store to the new model.",
            code="embedder_changed",
        )
