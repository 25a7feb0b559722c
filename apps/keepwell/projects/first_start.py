"""What a new installation starts with."""

from keepwell.core.actor import Role
from keepwell.projects.keys import NewKey, create_key
from keepwell.projects.lookup import ensure_project
from keepwell.projects.models import Key


def create_first_key() -> str | None:
    """An admin key for the project `default`, unless this installation has had a key before."""
    if Key.objects.exists():
        return None
    return create_key(ensure_project("default", "default"), NewKey(role=Role.ADMIN, name="first key"))[1]
