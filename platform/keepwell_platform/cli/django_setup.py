"""Loads Django for a command that needs it."""

import os

SETTINGS_MODULE = "keepwell_platform.settings"


def setup_django() -> None:
    import django

    # Not setdefault: a shell that is set up for another Django project must not redirect `keepwell`.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    django.setup()
