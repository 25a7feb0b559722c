"""Looks up a display name for each key, for records that hold only the key's id."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.workspaces.projects.models import Key


@dataclass(frozen=True)
class KeyNames:
    names: dict[str, str]

    def name(self, key_id: UUID | str | None) -> str:
        return self.names.get(str(key_id), "A key that is gone") if key_id else "The server"


def key_names(actor: Actor, key_ids: Iterable[UUID | str | None]) -> KeyNames:
    """Names a person's key by their e-mail address, and any other key by its name or its prefix."""
    keys = Key.objects.filter(project__workspace_id=actor.workspace_id, id__in={one for one in key_ids if one})
    found = keys.values_list("id", "holder__person__email", "name", "prefix")
    return KeyNames({str(id_): email or f"Key {name or prefix}" for id_, email, name, prefix in found})
