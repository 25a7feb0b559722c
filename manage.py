#!/usr/bin/env python
"""Django's management commands, against the same database as `keepwell up`."""

import os
import sys

from django.core.management import execute_from_command_line

from keepwell_platform import services
from keepwell_platform.cli.django_setup import SETTINGS_MODULE, running_database
from keepwell_platform.cli.failures import plain_failures
from keepwell_platform.embedded import database_is_embedded
from keepwell_platform.embedded.binaries import postgres_bin

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
    with plain_failures(), running_database():
        services.make_local_files()
        if "dbshell" in sys.argv and database_is_embedded():
            os.environ["PATH"] = os.pathsep.join([str(postgres_bin()), *os.get_exec_path()])
        execute_from_command_line()
