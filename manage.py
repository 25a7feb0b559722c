#!/usr/bin/env python
"""Django's management commands, against the same database as `keepwell up`."""

import os

from django.core.management import execute_from_command_line

from keepwell_platform.cli.django_setup import SETTINGS_MODULE
from keepwell_platform.cli.failures import plain_failures

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    with plain_failures():
        execute_from_command_line()
