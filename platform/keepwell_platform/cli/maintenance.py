"""Commands that check, rebuild, compact or re-embed what is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from keepwell.core.errors import KeepwellError
from keepwell_platform.cli.django_setup import setup_django
from keepwell_platform.cli.project_access import await_result

if TYPE_CHECKING:
    from keepwell.core.actor import Actor
    from keepwell.language.inference.endpoint import Source
    from keepwell.operations.models import Operation

_workspace = click.option("--workspace", help="Only this one, instead of all.")
_detach = click.option("--detach", is_flag=True, help="Leave it to the server's worker, and return at once.")


@click.command()
@_workspace
def verify(workspace: str | None) -> None:
    """Check the ledger's hash chain. Exits with 1, naming the first broken entry, if it was altered."""
    setup_django()
    from keepwell.store.memories import chain

    intact = True
    for name, actor in _realms(workspace):
        check = chain.verify(actor.project_id)
        if check.broken:
            intact = False
            click.echo(f"{name}: BROKEN: entry {check.broken.number} {check.broken.problem}")
        else:
            last_link = f", last link {check.link}" if check.link else ""
            click.echo(f"{name}: intact, {check.entries:,} entries{last_link}")
    if not intact:
        raise SystemExit(1)


@click.command()
@_workspace
@click.option("--project", help="Only this one, of --workspace or else of the workspace `default`.")
@_detach
def reindex(workspace: str | None, project: str | None, detach: bool) -> None:
    """Rebuild every projection from the ledger, the messages and the documents' text."""
    setup_django()
    from keepwell.lifecycle.maintenance import reindex as reindexing

    runner = _Runner(detach)
    for name, actor in _realms(workspace, project):
        with runner.reporting_errors(name):
            operation = reindexing.start(actor, with_workspace=False)
            if result := runner.follow(name, operation):
                click.echo(f"{name}: rebuilt ({_counts(result)})")
    runner.exit_if_failed()


@click.command()
@_workspace
@click.option("--drop-old-vectors", is_flag=True, help="Also those of earlier embedders, which a rollback needs.")
@_detach
def compact(workspace: str | None, drop_old_vectors: bool, detach: bool) -> None:
    """Drop projections that no read can reach. The ledger stays whole."""
    setup_django()
    from keepwell.lifecycle.maintenance import compaction

    runner = _Runner(detach)
    for name, actor in _workspaces(workspace):
        with runner.reporting_errors(name):
            operation = compaction.start(actor, drop_old_vectors=drop_old_vectors)
            if result := runner.follow(name, operation):
                click.echo(f"{name}: compacted (dropped {_counts(result['dropped'])})")
    runner.exit_if_failed()


@click.command()
@_workspace
@click.option("--model", help="A Hugging Face model, a folder, or a name at --url. By default, the configured one.")
@click.option("--url", help="The base URL of an OpenAI-compatible endpoint that serves --model.")
@click.option("--rollback", is_flag=True, help="Stop a move that is under way, or else undo the last one.")
@click.option("--status", is_flag=True, help="Only show which model is in use, and how the latest move stands.")
@_detach
def reembed(
    workspace: str | None, model: str | None, url: str | None, rollback: bool, status: bool, detach: bool
) -> None:
    """Move to another embedding model, while search keeps working. Run it again to follow or resume a move."""
    if sum([model is not None, rollback, status]) > 1:
        raise click.UsageError("Give only one of --model, --rollback and --status.")
    if model == "" or url == "" or (url and not model):
        raise click.UsageError("--model needs a name, and --url needs an address and --model.")
    setup_django()
    from keepwell.lifecycle.maintenance import embedder_move

    if status:
        for name, actor in _workspaces(workspace):
            _show_status(name, actor)
        return
    runner = _Runner(detach)
    source = None if rollback else _checked_source(model, url)
    # All are started first, so that the server goes on with every one if this command is interrupted.
    started = {}
    for name, actor in _workspaces(workspace):
        with runner.reporting_errors(name, harmless_code=None if workspace else "nothing_to_roll_back"):
            started[name] = embedder_move.start(actor, source) if source else embedder_move.roll_back(actor)
    for name, _ in _workspaces(workspace):
        with runner.reporting_errors(name):
            if name in started and (result := runner.follow(name, started[name])):
                _show_move(name, result)
    runner.exit_if_failed(failed=rollback and not started)


class _Runner:
    """Works through workspaces or projects. One that fails does not stop the others."""

    def __init__(self, detach: bool) -> None:
        self._detach = detach
        self._failed = False

    @contextmanager
    def reporting_errors(self, name: str, *, harmless_code: str | None = None) -> Iterator[None]:
        try:
            yield
        except KeepwellError as error:
            self._failed |= error.code != harmless_code
            click.echo(f"{name}: {error.detail}", err=True)

    def follow(self, name: str, operation: "Operation") -> dict[str, Any] | None:
        from keepwell.operations.runner import ACTOR

        if not self._detach:
            return await_result(ACTOR.validate_python(operation.actor), operation)
        click.echo(f"{name}: the server's worker will run operation {operation.id}")
        return None

    def exit_if_failed(self, *, failed: bool = False) -> None:
        if self._failed or failed:
            raise SystemExit(1)


def _checked_source(model: str | None, url: str | None) -> "Source":
    """Embeds one query, so that a wrong name or address is refused before any workspace is touched."""
    from keepwell.language.inference.embedder import get_embedder
    from keepwell.language.inference.endpoint import Source, configured_source

    source = Source.named(model, url or "") if model else configured_source()
    get_embedder(source).embed_query(".")
    return source


def _show_move(name: str, result: dict[str, Any]) -> None:
    from keepwell.language.inference.embedder import embedder_identity
    from keepwell.store.passages.models import Space
    from keepwell.store.passages.space import advice

    model = f"{result['model']} ({result['dimensions']:,} dimensions)"
    if result["outcome"] == "moved":
        click.echo(f"{name}: now uses {model}; embedded {result['embedded']:,} passages")
    else:
        click.echo(f"{name}: stays on {model}")
    space = Space.objects.get(active=True)
    if space.model != embedder_identity():
        click.echo(f"{name}: new workspaces still get the configured model. {advice(space)}")


def _show_status(name: str, actor: "Actor") -> None:
    from keepwell.lifecycle.maintenance import embedders

    found = embedders.status(actor)
    if found.active is None:
        click.echo(f"{name}: has no vectors yet")
    spaces = [("uses", found.active), ("can roll back to", found.previous)]
    spaces += [("also holds", other) for other in found.others]
    for role, space in spaces:
        if space:
            click.echo(f"{name}: {role} {space.model} ({space.dimensions:,} dimensions, {space.passages:,} passages)")
    if move := found.move:
        progress = move.progress
        how_far = f", {progress.stage} {progress.done:,} of {progress.total:,}" if progress and not move.result else ""
        error = f". {move.error.detail}" if move.error else ""
        click.echo(f"{name}: latest move: {move.status}{how_far}{error}")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in sorted(counts.items()))


def _workspaces(only: str | None) -> Iterator[tuple[str, "Actor"]]:
    """Yields each workspace's name and an owner of it. The caller's loop body runs inside that workspace."""
    from keepwell.workspaces.accounts.members import operator_in
    from keepwell.workspaces.projects.lookup import find_workspace
    from keepwell.workspaces.tenants.context import in_workspace
    from keepwell.workspaces.tenants.models import Workspace

    workspaces = list(Workspace.objects.order_by("name")) if only is None else [find_workspace(only)]
    for workspace in workspaces:
        with in_workspace(workspace.id):
            yield workspace.name, operator_in(workspace.id)


def _realms(workspace: str | None, project: str | None = None) -> Iterator[tuple[str, "Actor"]]:
    """Yields a name and an owner for each workspace's shared records, and then for each of its projects.

    The actor's `project_id` is the realm, which is the workspace's id for the shared records.
    """
    from keepwell.workspaces.projects.lookup import find_project, operator_of
    from keepwell.workspaces.projects.models import Project

    if project is not None:
        for name, _ in _workspaces(workspace or "default"):
            found = find_project(name, project)
            yield f"{name}/{found.name}", operator_of(found)
        return
    for name, operator in _workspaces(workspace):
        yield f"{name} (shared)", operator
        for found in list(Project.objects.filter(workspace_id=operator.workspace_id).order_by("name")):
            yield f"{name}/{found.name}", operator_of(found)
