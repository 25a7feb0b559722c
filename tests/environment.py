"""A pytest plugin that gives each run its own data folder and PostgreSQL, before Django reads its settings."""

import os
import tempfile
from contextlib import ExitStack

import pytest

from keepwell.core.errors import KeepwellError
from keepwell_platform import services
from keepwell_platform.embedded import hosting, postgres
from tests.launcher import KEPT, remove_socket_link
from tests.live import live, spare

__all__ = ["live", "spare"]  # a plugin's fixtures reach every test
OUTSIDE = pytest.StashKey()
"""Set by a plugin that has brought a database of its own."""


# A wrapper runs before pytest-django's own hook, which loads the settings.
@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config):
    os.environ["DJANGO_SETTINGS_MODULE"] = "keepwell_platform.settings"
    if OUTSIDE in early_config.stash:
        return (yield)
    cleanup = ExitStack()
    early_config.add_cleanup(cleanup.close)
    for name in [name for name in os.environ if name.startswith("KEEPWELL_") and name not in KEPT]:
        del os.environ[name]
    os.environ["KEEPWELL_DATA_DIR"] = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="keepwell-tests-"))
    try:
        services.make_local_files()
        cleanup.callback(remove_socket_link)
        cluster = cleanup.enter_context(hosting.locked_cluster(durable=False))
        cleanup.callback(postgres.stop, cluster.start())
    except KeepwellError as error:
        raise pytest.UsageError(error.detail) from error
    return (yield)
