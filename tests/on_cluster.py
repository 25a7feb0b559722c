"""`pytest -p tests.on_cluster` runs the isolation tests on a real cluster: see `tests.proofs.installations.cluster`.

The test process reaches the database through PgBouncer too. Whatever Django's test client sends goes over HTTP, to
the two web processes alternately.
"""

import itertools
import os
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from tests.environment import OUTSIDE
from tests.proofs.installations import cluster

ISOLATION = (
    "tests/interfaces/api/test_access.py::test_a_route_is_closed",
    "tests/interfaces/api/test_access.py::test_an_owner_may",
    "tests/interfaces/dashboard/test_access.py::test_all_is_closed",
    "tests/store/memories/test_scopes.py",
    "tests/workspaces/projects/test_projects.py::test_another_workspace",
    "tests/workspaces/tenants/test_crossing.py",
)
_CLUSTER = pytest.StashKey()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config):
    cleanup = ExitStack()
    early_config.add_cleanup(cleanup.close)
    installation = cleanup.enter_context(cluster({"KEEPWELL_WEBHOOK_ALLOW_PRIVATE_URLS": "true"}))
    os.environ.update(installation.env)
    early_config.stash[_CLUSTER] = installation
    early_config.stash[OUTSIDE] = True
    return (yield)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # Billing's pages need a Stripe key, which these web processes lack.
    items[:] = [item for item in items if item.nodeid.startswith(ISOLATION) and "billing" not in item.name]
    items.sort(key=lambda item: "paused" in item.fixturenames)


@pytest.fixture(autouse=True)
def _over_http(request, monkeypatch):
    installation = request.config.stash[_CLUSTER]
    ports = itertools.cycle(installation.ports)
    monkeypatch.setattr(
        "django.test.client.ClientHandler.__call__",
        lambda handler, environ: _forward(environ, next(ports), forged=handler.enforce_csrf_checks),
    )
    if "paused" in request.fixturenames:  # these come last
        for name in ("worker-1", "worker-2"):
            installation.processes[name].stop()


def _forward(environ, port, *, forged):
    from django.core.handlers.wsgi import WSGIRequest
    from django.http import HttpResponse

    request = WSGIRequest(environ)
    token = "t" * 32
    headers = {name: value for name, value in request.headers.items() if value}
    if not forged:  # in process, the test client is spared this check
        headers |= {"Cookie": f"{headers.get('Cookie', '')}; csrftoken={token}", "X-CSRFToken": token}
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        body = environ["wsgi.input"].read()
        connection.request(request.method, f"{quote(request.path)}?{environ['QUERY_STRING']}", body, headers)
        reply = connection.getresponse()
        response = HttpResponse(reply.read(), status=reply.status, headers=dict(reply.headers))
    for cookie in reply.headers.get_all("Set-Cookie", []):
        response.cookies.load(cookie)
    response.wsgi_request = request
    return response
