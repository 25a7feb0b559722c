"""Keeps the vectors of two embedding models apart. A workspace's active space decides which embedder it uses."""

import json
import logging
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import F

from keepwell.core.crypto import seal, unseal
from keepwell.core.database import lock
from keepwell.core.errors import Unavailable
from keepwell.core.sql import Sql, sql
from keepwell.language.inference.embedder import Embedder, embedder_identity, get_embedder
from keepwell.language.inference.endpoint import Source, configured_source
from keepwell.language.inference.prepare import local_folder
from keepwell.store.passages.models import Space
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.models import Workspace

logger = logging.getLogger(__name__)

ACTIVE_ID = Sql("(SELECT id FROM passages_space WHERE active)")
_WRITERS_LOCK = "hashtextextended('passages ' || current_schema(), 0)"
_PURPOSE = "embeddings endpoint"


class ActiveSpace(NamedTuple):
    """Holds the columns of the active `Space` that a process needs. Caches are keyed by it."""

    id: int
    model: str
    name: str
    address: str
    dimensions: int
    revision: int


_ACTIVE = f"SELECT accepted, {', '.join(ActiveSpace._fields)} FROM passages_space WHERE active"


def current_space() -> ActiveSpace:
    """Returns this workspace's active space. The first call creates it, for the configured model."""
    return _usable(sql(_ACTIVE).fetch())


def lock_current_space() -> ActiveSpace:
    """Returns the active space, and keeps a switch of models and compaction waiting until the transaction ends."""
    return _usable(sql(f"SELECT pg_advisory_xact_lock_shared({_WRITERS_LOCK}); {_ACTIVE}").fetch())


def lock_out_writers() -> None:
    """Waits for every transaction that is storing passages, and keeps new ones waiting until this one ends."""
    sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})").fetch()


def outdate_caches() -> None:
    Space.objects.filter(active=True).update(revision=F("revision") + 1)


def embedder_of(space: ActiveSpace | Space) -> Embedder:
    """Returns the space's embedder. The settings are tried first, so that an endpoint's address and key can change."""
    if space.model == embedder_identity():
        return get_embedder()
    embedder = get_embedder(source_of(space.name, space.address))
    if embedder.identity != space.model:
        raise changed_model(space)
    return embedder


def changed_model(space: ActiveSpace | Space) -> Unavailable:
    return Unavailable(
        f"{space.name} is no longer the model that made this store's vectors: "
        "put that one back, or run `keepwell reembed` with the new one, under a new name if an endpoint serves it.",
        code="embedder_changed",
    )


def recorded(source: Source) -> dict[str, str]:
    """Returns the `name` and `address` to store for a space, by which any process can load its embedder."""
    if not source.url:
        return {"name": str(local_folder(source.model) or source.model), "address": ""}
    return {"name": source.model, "address": seal(json.dumps([source.url, source.key]), purpose=_PURPOSE).hex()}


def source_of(name: str, address: str) -> Source:
    if not address:
        return Source(name)
    opened = unseal(bytes.fromhex(address), purpose=_PURPOSE)
    if opened is None:
        raise Unavailable(f"The address of {name} was stored under another secret key; give it to `keepwell reembed`.")
    return Source(name, *json.loads(opened))


def check_all_workspaces() -> None:
    for workspace in list(Workspace.objects.order_by("name")):
        with in_workspace(workspace.id):
            rows = sql(_ACTIVE).fetch()
            if not rows:
                continue
            space = _usable(rows, store=f"The workspace {workspace.name}")
            Space.objects.filter(model=embedder_identity()).update(**recorded(configured_source()))
            if space.model != embedder_identity():
                logger.warning(
                    "The workspace %s was moved to %s, and goes on using it; new workspaces get %s. %s",
                    workspace.name,
                    space.name,
                    settings.EMBEDDING_MODEL,
                    advice(space),
                )


def advice(space: ActiveSpace | Space) -> str:
    url = "KEEPWELL_EMBEDDING_URL to its endpoint" if space.address else "no KEEPWELL_EMBEDDING_URL"
    return f"To make that the server's model, set KEEPWELL_EMBEDDING_MODEL={space.name} and {url}."


def _usable(rows: list[tuple[Any, ...]], store: str = "This store") -> ActiveSpace:
    """Returns the space that `_ACTIVE` found, or creates it. Raises an error if the server is set to another model."""
    configured = embedder_identity()
    if not rows or rows[0][0] is None:
        first = {} if rows else {"dimensions": get_embedder().dimensions, **recorded(configured_source())}
        with transaction.atomic():
            lock("first space")
            Space.objects.get_or_create(active=True, defaults={"model": configured, **first})
            Space.objects.filter(active=True, accepted=None).update(accepted=[configured])
        return current_space()
    accepted, *columns = rows[0]
    space = ActiveSpace(*columns)
    if configured not in (space.model, *accepted):
        raise Unavailable(
            f"{store} was embedded with {space.name} ({space.model}), "
            f"but the server is set to use {settings.EMBEDDING_MODEL} ({configured}): "
            "set KEEPWELL_EMBEDDING_MODEL back, or run `keepwell reembed` to move the store to the new model.",
            code="embedder_changed",
        )
    return space
