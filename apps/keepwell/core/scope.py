"""Whom a record belongs to."""

import json
from dataclasses import astuple, dataclass
from typing import Literal
from uuid import UUID, uuid5

from keepwell.core.errors import Invalid

ID_NAMES = ("user_id", "agent_id", "run_id")

Level = Literal["user", "agent", "run", "project", "workspace"]


@dataclass(frozen=True)
class Scope:
    """An empty string is an id that is not named. `shared` is "", "project" or "workspace"."""

    user_id: str = ""
    agent_id: str = ""
    run_id: str = ""
    shared: str = ""

    @property
    def ids(self) -> dict[str, str]:
        return {name: value for name in ID_NAMES if (value := getattr(self, name))}

    @property
    def levels(self) -> frozenset[str]:
        return frozenset([self.shared] if self.shared else (name.removesuffix("_id") for name in self.ids))

    def digest(self, realm_id: UUID) -> UUID:
        """Stands for exactly this scope in indexes, which three long ids would overflow."""
        return uuid5(realm_id, json.dumps(astuple(self)))

    def require_writable(self) -> None:
        if self.ids and self.shared:
            raise Invalid.field("shared", "cannot be set together with user_id, agent_id or run_id")
        if not self.ids and not self.shared:
            raise Invalid(
                'Name at least one of user_id, agent_id and run_id, or set shared to "project" or "workspace".',
                code="scope_required",
            )
