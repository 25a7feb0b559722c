"""`keepwell migrate`, `web`, `worker` and `scheduler`: the parts of `keepwell up`, run separately in a deployment."""

import os

import click

from keepwell.core.errors import Invalid
from keepwell.core.queues import QUEUES
from keepwell_platform.cli.django_setup import load_django
from keepwell_platform.embedded import database_is_embedded
from keepwell_platform.env import env_str


def _parse_queues(_context: click.Context, _parameter: click.Parameter, text: str) -> set[str]:
    names = {name.strip() for name in text.split(",")}
    if not names <= set(QUEUES):
        raise click.BadParameter(f"must be one or more of {', '.join(QUEUES)}, with commas between")
    return names


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True, help="The port.")
def web(host: str, port: int) -> None:
    """Serve the API, MCP and the dashboard. Any number may run."""
    _prepare_to_serve(with_models=True)
    from keepwell_platform.serving import serve

    serve(host, port)


@click.command()
@click.option(
    "--queues", default=",".join(QUEUES), show_default=True, callback=_parse_queues, help="The queues to read."
)
@click.option("--concurrency", type=click.IntRange(1, 64), default=3, show_default=True, help="Jobs at a time.")
def worker(queues: set[str], concurrency: int) -> None:
    """Run jobs. Any number may run, and each queue needs at least one."""
    _prepare_to_serve(with_models=True)
    from keepwell_platform.working import work

    work(queues, concurrency)


@click.command()
def scheduler() -> None:
    """Start periodic tasks, and have lost jobs sent again. One is needed, and any other stands by."""
    _prepare_to_serve(with_models=False)
    from keepwell_platform.scheduling import schedule

    schedule()


@click.command()
def migrate() -> None:
    """Bring the database up to this release. After a failure, it goes on where it stopped."""
    _connect()
    from keepwell_platform import installation

    installation.migrate(click.echo)
    click.echo("The database is up to date.")


def _connect() -> None:
    from keepwell_platform import services  # its driver would slow every --help

    if database_is_embedded():
        raise Invalid("This command needs KEEPWELL_DATABASE_URL; `keepwell up` runs a database of its own.")
    if not env_str("KEEPWELL_SECRET_KEY").strip():
        raise Invalid("Set KEEPWELL_SECRET_KEY to 50 or more random characters, the same for every process.")
    # A shell that is set up for another project must not redirect our jobs.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    services.check_database()
    load_django()


def _prepare_to_serve(*, with_models: bool) -> None:
    os.environ["KEEPWELL_LOG_FORMAT"] = env_str("KEEPWELL_LOG_FORMAT") or "json"
    _connect()
    from django.db import connection

    from keepwell_platform import installation

    installation.require_migrated()
    if with_models:
        from keepwell.store.passages.space import check_all_workspaces

        installation.fetch_models()
        check_all_workspaces()
    connection.close()
