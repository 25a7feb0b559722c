"""The usage page on a server that charges nothing. test_billing.py has it with a plan."""

import pytest

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from tests.callers import Team
from tests.interfaces.dashboard.visitors import HOSTILE, Visitor, text_of


def search(team, times, name="app"):
    charges.charge(team.key(name=name).actor, {Meter.SEARCHES: times})


def rows(page):
    return sorted(text_of(row) for row in page.select("#breakdown tbody tr"))


def test_an_admin_sees_the_project_by_day_and_by_key(team):
    search(team, 1200, HOSTILE)
    search(team, 3, "bot")
    search(Team(), 50)

    page = Visitor(team, "admin").open("usage", days=7)

    assert "Searches 1,203" in text_of(page.select_one(".gauges"))
    assert [cell.text for cell in page.select('.figures[aria-label="Searches"] td')] == ["1,203", *"000000"]
    assert rows(page) == [f"{HOSTILE} {team.project.name} 0 0 1,200 0 0", f"bot {team.project.name} 0 0 3 0 0"]


def test_an_owner_pages_through_every_project(owner, team):
    other = Team()
    search(team, 2)
    search(other, 5)

    page = owner.open("usage", limit=1)
    found = rows(page)
    page = owner.open("usage", limit=200, cursor=page.select_one("[rel=next]")["href"].partition("cursor=")[2])

    assert len(found) == 1
    assert found[0] not in rows(page)
    assert rows(page)


def test_a_self_hoster_sees_no_limit_and_no_billing(owner, team):
    page = owner.open("usage")

    assert not page.select("progress")
    assert not any(word in text_of(page.body).lower() for word in ("billing", "plan.", "overage", "limit"))
    for visitor in (owner, Visitor(team, "viewer")):
        assert "STRIPE" not in text_of(visitor.open("billing", expect=404))
        visitor.send("cap_spending", amount="5", expect=404)


@pytest.mark.parametrize("query", [{"days": "0"}, {"days": "91"}, {"by": "day"}, {"cursor": "odd"}])
def test_a_bad_parameter_is_named(owner, query):
    assert f"{next(iter(query))}:" in text_of(owner.open("usage", expect=400, **query).main)
