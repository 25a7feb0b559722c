"""Tests commit for real, each in a project of its own, so locks, triggers and threads behave as in production."""

import gc
from uuid import uuid4

import pytest
from django.conf import settings as django_settings
from hypothesis import HealthCheck, Phase, settings

from keepwell.language.inference.prepare import prepare_models
from keepwell.language.inference.runtime import Model
from keepwell.language.marking.routing import prepare_markers
from keepwell.operations import fair_queue, tasks
from keepwell.workspaces.tenants.migrating import migrate_all
from keepwell.writing.extraction.local import prepare_parser
from keepwell_platform.celery import app
from tests.callers import Team
from tests.scripted_llm import llm, other_llm  # noqa: F401  (fixtures)

settings.register_profile(
    "seeded",
    phases=[Phase.explicit, Phase.generate],  # shrinking through the database takes minutes, and the cases are small
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Each test client loads the middleware anew, and would list every static file. Real servers still do.
django_settings.WHITENOISE_AUTOREFRESH = True

SHARED = ("live", "spare")
_shared = set()


def pytest_collection_modifyitems(items):
    """One worker takes all the tests of a shared server, and each other file stays whole. Servers go first."""
    for item in items:
        shared = [name for name in SHARED if name in item.fixturenames]
        item.add_marker(pytest.mark.xdist_group(shared[0] if shared else str(item.path)))
    items.sort(key=lambda item: (not set(SHARED) & set(item.fixturenames), not hasattr(item.module, "Server")))


def pytest_runtest_teardown(item, nextitem):
    """An idle server still polls its queues, for as long as all the other tests take."""
    _shared.update(server for name in SHARED if (server := item.funcargs.get(name)))
    if nextitem and not set(SHARED) & set(nextitem.fixturenames):
        while _shared:
            _shared.pop().stop()


@pytest.fixture(scope="session")
def migrated(django_db_blocker):
    with django_db_blocker.unblock():
        prepare_models()
        prepare_markers()
        prepare_parser()
        migrate_all()
    # Jobs run in the thread that starts them. Tests on `live` use a real broker and worker.
    app.conf.CELERY_TASK_ALWAYS_EAGER = True
    # Nor do they wait in line, behind the jobs that earlier tests left unfinished.
    fair_queue.PREFETCH = 10**9
    # Every full collection would otherwise walk all the modules, tests and models.
    gc.freeze()


def _run_once(model, framed, run=Model._run_one, rows={}):  # noqa: B006
    """The real model, run once for each input. Hundreds of tests store the same sentences."""
    key = (model.manifest.identity, hash((*framed.ids, *framed.types)))
    if key not in rows:
        rows[key] = run(model, framed)
    return rows[key]


@pytest.fixture
def database(migrated, django_db_blocker, monkeypatch):
    monkeypatch.setattr(Model, "_run_one", _run_once)
    with django_db_blocker.unblock():
        yield


@pytest.fixture
def team(database):
    return Team()


@pytest.fixture
def own_workspace(database):
    """For tests that write what a whole workspace shares."""
    return Team(uuid4().hex)


@pytest.fixture
def agent(team):
    return team.key("agent")


@pytest.fixture
def admin(team):
    return team.key("admin")


@pytest.fixture
def outsider(database):
    """The admin of another project in the same workspace."""
    return Team().key("admin")


@pytest.fixture
def paused(monkeypatch):
    """The broker loses every job. Lists the ids of those that were sent."""
    sent = []
    monkeypatch.setattr(tasks.run_operation, "delay", lambda _workspace, operation, _queue: sent.append(operation))
    return sent
