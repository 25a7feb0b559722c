"""Commands that check or rebuild what is stored."""

from collections.abc import Iterator
from uuid import UUID

import click

from keepwell_platform.cli.django_setup import setup_django

_workspace = click.option("--workspace", help="Only this one, instead of all.")


@click.command()
@_workspace
def verify(workspace: str | None) -> None:
    """Check the ledger's hash chain. Exits with 1, naming the first broken entry, if it was altered."""
    setup_django()
    from keepwell.memories import chain

    intact = True
    for name, realm_id in _ledgers(workspace):
        check = chain.verify(realm_id)
        if check.broken:
            intact = False
            click.echo(f"{name}: BROKEN: entry {check.broken.number} {check.broken.problem}")
        else:
            click.echo(f"{name}: intact, {check.entries:,} entries{check.link and ', last link '}{check.link}")
    if not intact:
        raise SystemExit(1)


@click.command()
@_workspace
def reindex(workspace: str | None) -> None:
    """Replace the rows that reads use with those that the ledger and the documents give."""
    setup_django()
    from keepwell.documents import projection as chunks
    from keepwell.memories import projection

    for name, realm_id in _ledgers(workspace):
        click.echo(f"{name}: rebuilt from {projection.rebuild(realm_id):,} entries")
        if versions := chunks.rebuild(realm_id):
            click.echo(f"{name}: rebuilt the chunks of {versions:,} document versions")


@click.command()
def reembed() -> None:
    """Move every workspace to the embedding model that the settings name. A stopped run resumes."""
    setup_django()
    from rich.progress import Progress

    from keepwell.inference.embedder import embedder_identity
    from keepwell.inference.prepare import prepare_models
    from keepwell.passages import reembed as moving
    from keepwell.tenants.context import in_workspace
    from keepwell.tenants.models import Workspace

    prepare_models()
    with Progress() as progress:
        for workspace in list(Workspace.objects.order_by("name")):
            with in_workspace(workspace.id):
                task = progress.add_task(workspace.name, total=moving.remaining())
                for done in moving.reembed():
                    progress.advance(task, done)
    click.echo(f"Every workspace now uses {embedder_identity()}.")


def _ledgers(only: str | None) -> Iterator[tuple[str, UUID]]:
    """Yields each inside its workspace."""
    from keepwell.projects.lookup import find_workspace
    from keepwell.projects.models import Project
    from keepwell.tenants.context import in_workspace
    from keepwell.tenants.models import Workspace

    for workspace in [find_workspace(only)] if only else list(Workspace.objects.order_by("name")):
        projects = list(Project.objects.filter(workspace=workspace).order_by("name"))
        with in_workspace(workspace.id):
            yield f"{workspace.name} (shared)", workspace.id
            for project in projects:
                yield f"{workspace.name}/{project.name}", project.id
