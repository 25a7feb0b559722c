"""Routes that tell a caller who it is, what the project holds, and whether jobs run."""

from datetime import datetime
from importlib.metadata import version
from uuid import UUID

from pydantic import BaseModel

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Unauthenticated
from keepwell.core.shapes import Scoped
from keepwell.interfaces.api.routing import route
from keepwell.lifecycle.maintenance import probe
from keepwell.operations.shown import ShownOperation
from keepwell.recall.stats import Stats, stats
from keepwell.workspaces.projects.models import Key

_VERSION = version("keepwell")


class Identity(BaseModel):
    workspace: str
    project: str
    key_id: UUID
    role: Role
    bound: dict[str, str]
    """The ids that the key is bound to."""
    namespaces: list[str]
    """The only ones open to it; empty means all."""
    teammate: bool
    """Whether an admin has marked it as a teammate's."""
    expires_at: datetime | None
    version: str
    """The server's."""


@route("GET /whoami", Role.READER, {200: Identity})
def whoami(actor: Actor) -> Identity:
    """Describe the key that is calling."""
    key = Key.objects.select_related("project__workspace").filter(id__in=[actor.key_id]).first()
    if key is None:
        raise Unauthenticated("This key has just been removed.", code="invalid_key")
    return Identity(
        workspace=key.project.workspace.name,
        project=key.project.name,
        key_id=key.id,
        role=actor.role,
        bound=actor.bound.ids,
        namespaces=list(actor.namespaces),
        teammate=actor.teammate,
        expires_at=key.ends_at,
        version=_VERSION,
    )


@route("GET /stats", Role.READER, {200: Stats})
def get_stats(actor: Actor, query: Scoped) -> Stats:
    """Count memories, documents, messages and operations. Scope ids narrow the counts, as they do a list."""
    return stats(actor, query.scope)


@route("POST /probes", Role.AGENT, {202: ShownOperation})
def start_probe(actor: Actor) -> ShownOperation:
    """Have a worker embed one word, which shows that jobs run."""
    return ShownOperation.of(probe.start(actor))
