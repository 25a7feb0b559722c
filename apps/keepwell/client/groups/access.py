"""Methods for projects and keys."""

from typing import Literal, Unpack

from keepwell.client.encoding import segment
from keepwell.client.fields import Ids, Limit, Names, Role, Time, Write
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, listing, send
from keepwell.client.replies import IssuedKey, Key, Project


class ProjectListing(Limit, total=False):
    name: str | None


class NewKey(Ids, Write, total=False):
    role: Role | None
    name: str | None
    namespaces: Names | None
    expires_at: Time | None
    project_id: str | None
    teammate: bool | None


class KeyListing(Limit, total=False):
    project_id: str | None
    status: Literal["active", "expired", "revoked"] | None
    user_id: str | None
    short_lived: bool | None


class NewShortLivedKey(Write, total=False):
    agent_id: str | None
    run_id: str | None
    role: Literal["reader", "agent"] | None
    namespaces: Names | None
    expires_in: int | None
    teammate: bool | None


class Projects(Group[D]):
    @Method
    def create(self, name: str, **fields: Unpack[Write]) -> Plan[Project]:
        return send(Project, "POST", "/projects", {"name": name, **fields})

    @Method
    def get(self, project_id: str) -> Plan[Project]:
        return ask(Project, "GET", f"/projects/{segment(project_id)}")

    @Paged
    def list(self, **fields: Unpack[ProjectListing]) -> Listing[Project]:
        return listing(Project, "/projects", fields)

    @Method
    def rename(self, project_id: str, name: str, **fields: Unpack[Write]) -> Plan[Project]:
        return send(Project, "PATCH", f"/projects/{segment(project_id)}", {"name": name, **fields})


class Keys(Group[D]):
    @Method
    def create(self, **fields: Unpack[NewKey]) -> Plan[IssuedKey]:
        return send(IssuedKey, "POST", "/keys", fields)

    @Method
    def get(self, key_id: str) -> Plan[Key]:
        return ask(Key, "GET", f"/keys/{segment(key_id)}")

    @Paged
    def list(self, **fields: Unpack[KeyListing]) -> Listing[Key]:
        return listing(Key, "/keys", fields)

    @Method
    def update(self, key_id: str, *, teammate: bool, **fields: Unpack[Write]) -> Plan[Key]:
        """Mark a key as a teammate's, or remove the mark."""
        return send(Key, "PATCH", f"/keys/{segment(key_id)}", {"teammate": teammate, **fields})

    @Method
    def revoke(self, key_id: str, **fields: Unpack[Write]) -> Plan[Key]:
        return send(Key, "DELETE", f"/keys/{segment(key_id)}", fields)

    @Method
    def rotate(self, key_id: str, *, overlap_seconds: int | None = None, **fields: Unpack[Write]) -> Plan[IssuedKey]:
        return send(
            IssuedKey, "POST", f"/keys/{segment(key_id)}/rotate", {"overlap_seconds": overlap_seconds, **fields}
        )

    @Method
    def mint(self, user_id: str, **fields: Unpack[NewShortLivedKey]) -> Plan[IssuedKey]:
        """Create a short-lived key for one end user."""
        return send(IssuedKey, "POST", "/keys/short-lived", {"user_id": user_id, **fields})

    @Method
    def revoke_minted(self, key_id: str, **fields: Unpack[Write]) -> Plan[Key]:
        return send(Key, "DELETE", f"/keys/short-lived/{segment(key_id)}", fields)
