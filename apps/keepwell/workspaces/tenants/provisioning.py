"""Makes workspaces."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from django.db import transaction
from django_tenants.utils import schema_context

from keepwell.core.database import give_back_connection, lock
from keepwell.core.errors import Invalid, Unavailable
from keepwell.workspaces.tenants.context import schema_of
from keepwell.workspaces.tenants.migrating import create_schema
from keepwell.workspaces.tenants.models import Workspace

_LONGEST_WAIT_SECONDS = 30
_migrating = threading.Lock()


def clean_name(name: str, *, field: str) -> str:
    """Names of workspaces and projects are typed by people, so letter case and outer spaces do not count."""
    name = name.strip().lower()
    if not re.fullmatch(r"\w[\w .-]{0,62}", name):
        raise Invalid.field(field, "must be 1 to 63 letters, digits, spaces, dots, hyphens or underscores")
    return name


@contextmanager
def exclusive_transaction() -> Iterator[None]:
    """Opens a transaction for making a workspace. A process runs one at a time, as migrations share state in memory."""
    give_back_connection()  # or a queue of sign-ups would empty the pool
    if not _migrating.acquire(timeout=_LONGEST_WAIT_SECONDS):
        raise Unavailable("Many workspaces are being made at the moment; try again in a minute.")
    try:
        with transaction.atomic():
            yield
    finally:
        _migrating.release()


def new_workspace(name: str) -> Workspace | None:
    """Returns None if the name is taken.

    Call it in `turn`, so that a crash leaves neither the row nor its schema.
    """
    lock(f"workspace {name}")
    if Workspace.objects.filter(name=name).exists():
        return None
    workspace_id = uuid4()
    workspace = Workspace(id=workspace_id, name=name, schema_name=schema_of(workspace_id))
    with schema_context("public"):
        workspace.save()
    create_schema(workspace.schema_name)
    return workspace


def ensure_workspace(name: str) -> Workspace:
    name = clean_name(name, field="workspace")
    if found := Workspace.objects.filter(name=name).first():
        return found
    with exclusive_transaction():
        return new_workspace(name) or Workspace.objects.get(name=name)
