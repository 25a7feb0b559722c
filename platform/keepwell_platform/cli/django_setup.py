"""Loads Django, and has its database at hand, for a command that needs them."""

import os
from contextlib import AbstractContextManager, nullcontext

import click

from keepwell.core.errors import Unavailable
from keepwell_platform import folders
from keepwell_platform.embedded import database_is_embedded
from keepwell_platform.env import env_str

SETTINGS_MODULE = "keepwell_platform.settings"


def setup_django() -> None:
    """Call inside a command. An embedded database that is not running runs until the command ends."""
    from keepwell_platform import services  # its driver would slow every --help

    if not database_is_embedded():
        services.connect().close()
    elif not os.path.isdir(folders.cluster_dir()):  # noqa: PTH112  (Path.is_dir raises on a closed folder)
        # More often a wrong folder than a wish for a new installation.
        raise Unavailable(
            f"There is no database in {folders.data_dir()}; run `keepwell up` first, or set KEEPWELL_DATA_DIR."
        )
    click.get_current_context().with_resource(running_database())
    load_django()


def setup_for_links() -> None:
    """Links lead to the server that runs on this data folder, whatever its port."""
    setup_django()
    from django.conf import settings

    from keepwell_platform.embedded import presence

    if not env_str("KEEPWELL_PUBLIC_URL") and (url := presence.announced_address()):
        settings.PUBLIC_URL = url


def load_django() -> None:
    import django

    from keepwell_platform import services

    services.make_local_files()
    # Not setdefault: a shell that is set up for another Django project must not redirect `keepwell`.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    django.setup()
    import keepwell_platform.celery  # noqa: F401  (sets the broker that jobs go to)


def running_database() -> AbstractContextManager[None]:
    from keepwell_platform.embedded import hosting

    return hosting.borrowed() if database_is_embedded() else nullcontext()
