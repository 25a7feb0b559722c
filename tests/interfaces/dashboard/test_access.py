"""Every page and action: for each role, an outsider and a stranger; with hostile text; and with more to list."""

import importlib
import pkgutil

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from keepwell.interfaces.dashboard import urls
from tests.callers import Team
from tests.interfaces.dashboard import access
from tests.interfaces.dashboard.visitors import HOSTILE, Visitor, text_of

ROLES = ["viewer", "member", "admin", "owner"]
AREAS = {
    found.name: importlib.import_module(f"{access.__name__}.{found.name}")
    for found in pkgutil.iter_modules(access.__path__)
}
TABLE = {f"{name}-{row.name}": (area, row) for name, area in AREAS.items() for row in area.ROWS}
ACTIONS = [name for name, (_, row) in TABLE.items() if urls.PAGES[row.name].method == "POST"]
each_area = pytest.mark.parametrize("area", AREAS.values(), ids=AREAS)


@pytest.fixture
def team(database, paused, request):
    """Billing's pages exist only on a server with Stripe."""
    given = request.node.callspec.params
    if (given.get("area") or TABLE[given["name"]][0]) is AREAS["billing"]:
        request.getfixturevalue("subscription")
        return request.getfixturevalue("shop").team
    return Team("pages")


def call(visitor, row, ids, *, client=None, **more):
    send = getattr(client or visitor.client, urls.PAGES[row.name].method.lower())
    sent = row.sent(ids) if callable(row.sent) else row.sent
    return send(visitor.url(row.name, *(ids[part] for part in row.parts)), {**sent, **more})


def inert(response):
    """The page, having checked that nothing in it but our own files can run."""
    if not response.get("Content-Type", "").startswith("text/html"):
        assert response["Content-Disposition"].startswith("attachment")
        return BeautifulSoup()
    page = BeautifulSoup(response.content, "html.parser")
    assert "default-src 'none'; script-src 'self'; style-src 'self'" in response["Content-Security-Policy"]
    assert [tag for tag in page.find_all(["script", "style"]) if not tag.get("src", "").startswith("/static/")] == []
    attributes = {name for tag in page.find_all() for name in tag.attrs}
    assert not {name for name in attributes if name in ("style", "data-hostile") or name.startswith("on")}
    return page


def pages_of(area):
    return [row for row in area.ROWS if urls.PAGES[row.name].method == "GET"]


def test_the_table_covers_every_page():
    assert sorted(row.name for _, row in TABLE.values()) == sorted(urls.PAGES)
    assert {pattern.name for pattern in urls.urlpatterns} - set(urls.PAGES) == {"home", "workspace"}


@each_area
def test_all_is_closed_to_strangers_outsiders_and_lower_roles(team, area):
    ids = area.furnish(team)
    outsider = Visitor(Team("other pages"))
    outsider.team, visitors = team, {role: Visitor(team, role) for role in ROLES}
    forger = Client(enforce_csrf_checks=True)
    forger.force_login(visitors["owner"].person)

    for row in area.ROWS:
        assert call(outsider, row, ids, client=Client())["Location"].startswith("/accounts/login/"), row.name
        assert call(outsider, row, ids, confirmed="yes").status_code == 404, row.name
        for role in ROLES[: ROLES.index(row.least)]:
            assert call(visitors[role], row, ids, confirmed="yes").status_code == 403, (row.name, role)
        if row not in pages_of(area):
            assert call(outsider, row, ids, client=forger).status_code == 403, row.name
            assert visitors["owner"].client.get(outsider.url(row.name, *map(ids.get, row.parts))).status_code == 405


@each_area
def test_pages_open_to_their_roles_keep_text_as_text_and_make_no_more_queries_for_more_rows(team, area):
    ids = area.furnish(team)
    owner = Visitor(team)
    least = {role: Visitor(team, role) for role in {row.least for row in pages_of(area)}}

    def queries(row):
        with CaptureQueriesContext(connection) as captured:
            response = call(owner, row, ids)
        assert response.status_code == 200, (row.name, text_of(inert(response))[-500:])
        inert(response)
        return len(captured)

    for row in pages_of(area):
        assert call(least[row.least], row, ids).status_code == 200, row.name
        queries(row)
    few = {row.name: queries(row) for row in pages_of(area)}
    area.grow(team, ids)

    assert {row.name: count for row in pages_of(area) if (count := queries(row)) > few[row.name]} == {}


@each_area
def test_another_project_shows_nothing_of_this_ones(team, area):
    ids = area.furnish(team)
    neighbour = Visitor(Team(team.workspace))

    for row in pages_of(area):
        if row.parts:
            response = call(neighbour, row, ids)
            assert response.status_code == 404 or HOSTILE not in inert(response).get_text(), row.name


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_works_for_its_role_and_asks_first_if_it_destroys(team, name):
    area, row = TABLE[name]
    ids = area.furnish(team)
    visitor = Visitor(team, row.least)

    response = call(visitor, row, ids)

    question = inert(response).select_one("[name=confirmed]")
    assert bool(question) == row.asks
    if question:
        response = call(visitor, row, ids, confirmed=question.get("value") or question.parent.code.text)
    assert response.status_code in (200, 302), text_of(inert(response))[-500:]
    assert not inert(response).select_one("[name=confirmed]")
