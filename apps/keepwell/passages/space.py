"""Keeps the vectors of two embedding models apart."""

from django.conf import settings
from django.db import transaction

from keepwell.core.errors import Unavailable
from keepwell.core.locks import lock
from keepwell.inference.embedder import embedder_identity, get_embedder
from keepwell.passages.models import Space
from keepwell.tenants.context import in_workspace, workspace_ids


def current_space() -> Space:
    """This workspace's space; the first use records the configured model as its own."""
    space = Space.objects.filter(active=True).first()
    if space is None:
        embedder = get_embedder()
        with transaction.atomic():
            lock("first space")
            space, _ = Space.objects.get_or_create(
                active=True,
                defaults={
                    "model": embedder.identity,
                    "name": settings.EMBEDDING_MODEL,
                    "dimensions": embedder.dimensions,
                },
            )
    _require_configured(space)
    return space


def check_all_workspaces() -> None:
    for workspace_id in workspace_ids():
        with in_workspace(workspace_id):
            if space := Space.objects.filter(active=True).first():
                _require_configured(space)


def _require_configured(space: Space) -> None:
    if space.model != (configured := embedder_identity()):
        raise Unavailable(
            f"This store was embedded with {space.name} ({space.model}), "
            f"but the server is set to use {settings.EMBEDDING_MODEL} ({configured}): "
            "set KEEPWELL_EMBEDDING_MODEL back, or run `keepwell reembed` to move the store to the new model.",
            code="embedder_changed",
        )
