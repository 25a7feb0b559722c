"""The columns that say whose a row is."""

from typing import Any
from uuid import UUID

from django.db import models

from keepwell.core.scope import Scope


class ScopedRow(models.Model):
    # A project's id, or the workspace's. These are unique across workspaces, so a query
    # that filters by them finds nothing even if it runs in the wrong schema.
    realm_id = models.UUIDField()
    scope_digest = models.UUIDField()
    user_id = models.TextField(default="")
    agent_id = models.TextField(default="")
    run_id = models.TextField(default="")
    shared = models.TextField(default="")

    class Meta:
        abstract = True

    @property
    def scope(self) -> Scope:
        return Scope(self.user_id, self.agent_id, self.run_id, self.shared)


def scope_columns(realm_id: UUID, scope: Scope) -> dict[str, Any]:
    return {"realm_id": realm_id, "scope_digest": scope.digest(realm_id), "shared": scope.shared, **scope.ids}


def scope_indexes(table: str) -> list[models.Index]:
    """Makes one small index for each of a scope's columns. The visibility rule joins them with OR."""
    return [
        models.Index(fields=["realm_id", column], condition=~models.Q(**{column: ""}), name=f"{table}_{column}")
        for column in ("user_id", "agent_id", "run_id", "shared")
    ]
