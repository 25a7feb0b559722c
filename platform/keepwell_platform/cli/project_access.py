"""Helpers for commands that act on one project, directly on the database, with an owner's rights."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from uuid import UUID

import click

from keepwell_platform.cli.django_setup import setup_django

if TYPE_CHECKING:
    from keepwell.core.actor import Actor
    from keepwell.operations.models import Operation


def project_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--project", default="default", show_default=True)(command)
    return click.option("--workspace", default="default", show_default=True)(command)


def enter_project(workspace: str, project: str, *, create: bool = False) -> "Actor":
    """Returns an owner of the project. The rest of the command runs in its workspace."""
    setup_django()
    from keepwell.workspaces.projects.lookup import ensure_project, find_project, operator_of
    from keepwell.workspaces.tenants.context import in_workspace

    found = ensure_project(workspace, project) if create else find_project(workspace, project)
    actor = operator_of(found)
    click.get_current_context().with_resource(in_workspace(actor.workspace_id))
    return actor


@contextmanager
def benchmark_project(workspace: str) -> Iterator["Actor"]:
    """Yields an owner of the project in which benchmarks keep their data, and runs the block in its workspace."""
    from keepwell.workspaces.projects.lookup import ensure_project, operator_of
    from keepwell.workspaces.tenants.context import in_workspace

    actor = operator_of(ensure_project(workspace, "benchmarks"))
    with in_workspace(actor.workspace_id):
        yield actor


def await_result(actor: "Actor", operation: "Operation") -> dict[str, Any]:
    """Shows an operation's progress and returns its result. If no worker takes it, it runs here."""
    from rich.console import Console
    from rich.progress import Progress

    from keepwell.core.errors import KeepwellError
    from keepwell.operations import control

    ended = threading.Event()
    threading.Thread(target=_attempt_until_ended, args=(actor.workspace_id, operation.id, ended), daemon=True).start()
    console = Console(stderr=True)
    try:
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task(operation.kind, total=None)
            while True:
                operation = control.get(actor, operation.id, wait=0.25)
                if operation.ended:
                    break
                if state := operation.progress:
                    progress.update(bar, description=state["stage"], completed=state["done"], total=state["total"])
    finally:
        ended.set()
    if operation.result is None:
        raise KeepwellError((operation.error or {}).get("detail", "The operation was cancelled."))
    result: dict[str, Any] = operation.result
    return result


def _attempt_until_ended(workspace_id: UUID, operation_id: UUID, ended: threading.Event) -> None:
    from django.db import connection

    from keepwell.operations import runner
    from keepwell.workspaces.tenants.context import in_workspace
    from keepwell_platform.celery import app

    app.loader.import_default_modules()
    try:
        with in_workspace(workspace_id):
            while not ended.is_set():
                runner.attempt(operation_id)
                ended.wait(0.25)
    finally:
        connection.close()
