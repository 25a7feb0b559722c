"""What a new installation starts with."""

from contextlib import suppress

from keepwell.core.actor import Role
from keepwell.core.errors import NotFound, Unauthenticated
from keepwell.workspaces.projects.authentication import authenticate
from keepwell.workspaces.projects.keys import NewKey, create_key
from keepwell.workspaces.projects.lookup import ensure_project, find_project
from keepwell.workspaces.projects.models import Key


def create_first_key() -> str | None:
    """Makes an admin key for the project `default`, unless this installation has had a key before."""
    if Key.objects.exists():
        return None
    return create_key(ensure_project("default", "default"), NewKey(role=Role.ADMIN, name="first key"))[1]


def shell_key(kept: str) -> str | None:
    """Returns the key for commands on the server's own machine: `kept` while that works, or else a new one.

    It is an admin's, since nobody else may add shared documents. It is a teammate's, since whoever is on
    this machine is. A deleted project is not made again for it.
    """
    with suppress(Unauthenticated):
        authenticate(kept)
        return kept
    new = NewKey(role=Role.ADMIN, name="local shell", teammate=True)
    try:
        return create_key(find_project("default", "default"), new)[1]
    except NotFound:
        return None
