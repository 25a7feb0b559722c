"""Loads Django for a command, and makes sure that its database is running."""

import os
from contextlib import AbstractContextManager, nullcontext

import click

from keepwell.core.errors import Unavailable
from keepwell_platform import folders
from keepwell_platform.embedded import database_is_embedded
from keepwell_platform.env import env_str

SETTINGS_MODULE = "keepwell_platform.settings"


def setup_django() -> None:
    """Loads Django inside a click command. A stopped embedded database is started, and runs until the command ends."""
    from keepwell_platform import services  # its driver would slow every --help

    if not database_is_embedded():
        services.connect().close()
    elif not os.path.isdir(folders.cluster_dir()):  # noqa: PTH112  (Path.is_dir raises on an unreadable folder)
        # No database is created here, because the usual cause is a wrong folder.
        raise Unavailable(
            f"There is no database in {folders.data_dir()}; run `keepwell up` first, or set KEEPWELL_DATA_DIR."
        )
    click.get_current_context().with_resource(running_database())
    load_django()


def setup_for_links() -> None:
    """Does what `setup_django` does, and points printed links at this data folder's running server, on any port."""
    setup_django()
    from django.conf import settings

    from keepwell_platform.embedded import server_address

    if not env_str("KEEPWELL_PUBLIC_URL") and (url := server_address.announced_address()):
        settings.PUBLIC_URL = url


def load_django() -> None:
    """Loads Django and Celery, without starting the database or connecting to it."""
    import django

    from keepwell_platform import services

    services.make_local_files()
    # This overwrites the variable, so that a shell set up for another Django project cannot redirect `keepwell`.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    django.setup()
    import keepwell_platform.celery  # noqa: F401  (sets the broker that jobs go to)


def running_database() -> AbstractContextManager[None]:
    from keepwell_platform.embedded import hosting

    return hosting.ensure_running() if database_is_embedded() else nullcontext()
