"""Who is calling, and how far they are trusted."""

from dataclasses import dataclass, replace
from enum import StrEnum
from uuid import UUID

from keepwell.core.errors import Forbidden
from keepwell.core.scope import Scope


class Role(StrEnum):
    READER = "reader"
    AGENT = "agent"
    ADMIN = "admin"
    OWNER = "owner"

    @property
    def rank(self) -> int:
        return list(Role).index(self)


class Origin(StrEnum):
    EXTERNAL = "external"
    MODEL = "model"
    USER = "user"
    ADMIN = "admin"

    @property
    def rank(self) -> int:
        return list(Origin).index(self)


@dataclass(frozen=True)
class Signature:
    """Who did something, as records show it."""

    role: Role
    key_id: UUID | None = None
    operation_id: UUID | None = None

    def as_json(self) -> dict[str, str | None]:
        return {name: value and str(value) for name, value in vars(self).items()}


@dataclass(frozen=True)
class Actor:
    workspace_id: UUID
    project_id: UUID
    role: Role
    key_id: UUID | None = None
    """None when Keepwell itself, or its operator, acts."""
    bound: Scope = Scope()
    namespaces: tuple[str, ...] = ()
    """The only namespaces open to it; empty means all."""
    operation_id: UUID | None = None
    highest_origin: Origin = Origin.ADMIN
    """What it writes ranks no higher than this, whatever it claims."""
    teammate: bool = False
    """The users that it acts for belong to the team, so being bound to one does not close the project record."""

    def as_agent(self) -> "Actor":
        """Returns this actor with at most an agent's rights."""
        return replace(self, role=min(self.role, Role.AGENT, key=lambda role: role.rank))

    def as_model(self, scope: Scope) -> "Actor":
        """Returns the actor for a model: bound to these ids too, with at most an agent's rights, and origin `model`."""
        return replace(self.as_agent(), bound=self.stamp(scope), highest_origin=Origin.MODEL)

    def has(self, role: Role) -> bool:
        return self.role.rank >= role.rank

    def require(self, role: Role, purpose: str) -> None:
        if not self.has(role):
            raise Forbidden(
                f"{purpose} needs a key with the role {role}; this one has {self.role}.", code="role_too_low"
            )

    def require_whole_project(self, purpose: str) -> None:
        """A key that is confined to some users or namespaces must not steer, or read about, the rest."""
        self.require(Role.ADMIN, purpose)
        if self.bound.ids or self.namespaces:
            raise Forbidden(f"{purpose} needs a key that is not limited to ids or namespaces.", code="outside_binding")

    def require_whole_workspace(self, purpose: str) -> None:
        self.require(Role.OWNER, purpose)
        self.require_whole_project(purpose)

    @property
    def has_record(self) -> bool:
        """An end user gets the standing rules, and nothing else of the project record."""
        return self.teammate or not self.bound.user_id

    def require_record(self, purpose: str) -> None:
        if not self.has_record:
            raise Forbidden(
                f"{purpose} is for the team. This call is bound to a user, and its key is not marked as a teammate's.",
                code="not_teammate",
            )

    @property
    def closed_to_users(self) -> bool:
        """Two users may use one run id, so a binding to a run and no user opens no user's records."""
        return bool(self.bound.run_id) and not self.bound.user_id

    @property
    def fixed_ids(self) -> dict[str, str]:
        """The values that the id columns have in every record that it may manage."""
        return self.bound.ids | ({"user_id": ""} if self.closed_to_users else {})

    def require_users(self, purpose: str) -> None:
        if self.closed_to_users:
            raise Forbidden(
                f"{purpose} reaches users' records, and this key is bound to a run and to no user.",
                code="outside_binding",
            )

    @property
    def realms(self) -> tuple[UUID, UUID]:
        """A realm holds records: this project, and the workspace for those that all its projects read."""
        return (self.project_id, self.workspace_id)

    def realm_of(self, scope: Scope) -> UUID:
        return self.workspace_id if scope.shared == "workspace" else self.project_id

    def may_claim(self, origin: Origin) -> bool:
        return origin != Origin.ADMIN or self.has(Role.ADMIN)

    def origin_in(self, scope: Scope, claimed: Origin | None = None) -> Origin:
        """Returns the origin of what this actor writes in the scope. Policy judges whether it may make the claim."""
        usual = Origin.ADMIN if scope.shared and self.has(Role.ADMIN) else Origin.USER
        return min(claimed or usual, self.highest_origin, key=lambda origin: origin.rank)

    @property
    def signature(self) -> Signature:
        return Signature(self.role, self.key_id, self.operation_id)

    def stamp(self, scope: Scope) -> Scope:
        """Returns the scope with this key's bound ids added."""
        if scope.user_id:
            self.require_users("Naming a user")
        for name, value in self.bound.ids.items():
            if getattr(scope, name) not in ("", value):
                raise Forbidden(f"This key is bound to another {name}.", code="outside_binding")
        return replace(scope, **self.bound.ids)

    def ids_to_match(self, named: Scope) -> dict[str, str]:
        """The values of the id columns that a list in this scope filters by."""
        return self.stamp(named).ids | self.fixed_ids

    def scope_to_read(self, scope: Scope) -> Scope:
        """Shared records carry no ids, so a scope that asks for those is not stamped."""
        return scope if scope.shared else self.stamp(scope)

    def scope_to_write(self, scope: Scope) -> Scope:
        if scope.shared and self.bound.ids:
            raise Forbidden("A key that is bound to ids cannot write shared records.", code="outside_binding")
        scope = self.stamp(scope)
        scope.require_writable()
        return scope

    def require_own(self, scope: Scope) -> None:
        """A bound key reads records that leave its ids open, but changes only those that carry them all."""
        if not self.fixed_ids.items() <= vars(scope).items():
            raise Forbidden("This key is bound to ids that this record does not carry.", code="outside_binding")

    def require_namespace(self, namespace: str) -> None:
        if self.namespaces and namespace not in self.namespaces:
            raise Forbidden(
                f"This key is limited to the namespaces {', '.join(self.namespaces)}.", code="outside_namespaces"
            )
