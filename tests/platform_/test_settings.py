"""What loading Django writes, and what it does not."""

import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.live import Server

MANAGE = (sys.executable, str(Path(__file__).parents[2] / "manage.py"))


@pytest.fixture
def server():
    """It has never run, and its data folder's path is too long for a socket."""
    with closing(Server(data="long " * 30 + "path")) as unstarted:
        yield unstarted


def test_importing_the_settings_writes_nothing(server):
    code = "import django; django.setup(); print(django.conf.settings.DATABASES['default']['HOST'])"
    env = {"DJANGO_SETTINGS_MODULE": "keepwell_platform.settings"}

    done = server.run("-Pc", code, command=[sys.executable], env=env)

    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("/tmp/keepwell-")
    assert not os.path.lexists(done.stdout.strip())
    assert list(server.folder.rglob("*")) == [server.working_dir]


def test_manage_py_makes_the_key_and_the_database_in_an_empty_data_folder(server):
    code = "print(settings.SECRET_KEY, connection.introspection.table_names())"
    imports = "from django.conf import settings; from django.db import connection"

    done = server.run("shell", "--verbosity", "0", "--command", f"{imports}; {code}", command=MANAGE)

    assert done.returncode == 0, done.stderr
    assert done.stdout == f"{(server.data_dir / 'secret_key').read_text()} []\n"
