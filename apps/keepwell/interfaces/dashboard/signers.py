"""Names whoever stands behind a key, for records that hold only its id."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.workspaces.projects.models import Key


@dataclass(frozen=True)
class Signers:
    names: dict[str, str]

    def name(self, key_id: UUID | str | None) -> str:
        return self.names.get(str(key_id), "A key that is gone") if key_id else "The server"


def signers(actor: Actor, key_ids: Iterable[UUID | str | None]) -> Signers:
    """A person is named by their address, and any other key by its name or its prefix."""
    keys = Key.objects.filter(project__workspace_id=actor.workspace_id, id__in={one for one in key_ids if one})
    found = keys.values_list("id", "holder__person__email", "name", "prefix")
    return Signers({str(id_): email or f"Key {name or prefix}" for id_, email, name, prefix in found})
