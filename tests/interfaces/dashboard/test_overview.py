from django.utils import timezone

from keepwell.billing.metering.rollup import roll_up
from keepwell.interfaces.dashboard.pages.overview import figures
from keepwell.operations.models import Operation
from keepwell.recall.search.models import LoggedRecall
from tests.callers import Team
from tests.interfaces.dashboard.visitors import Visitor, text_of


def tiles(page):
    return {text_of(tile.span): text_of(tile.strong) for tile in page.select(".tile")}


def test_a_new_project_is_sent_to_connect_until_its_first_write(team, owner):
    assert owner.open("overview").select_one(".welcome a")["href"] == owner.url("connect")
    team.key().store("Takes tea.")
    assert not owner.open("overview").select(".welcome")


def test_the_figures_are_this_projects_own_before_and_after_usage_is_rolled_up(team, owner):
    agent = team.key()
    for text in ("Takes tea.", "Plays the oboe."):
        agent.store(text)
    agent.search("tea", rerank=False)
    Team(team.workspace).key().store("Rows on Sundays.")
    with team.inside():
        LoggedRecall.objects.filter(realm_id=team.project.id).update(milliseconds=45)
    expected = {"Stored memories": "2", "Searches": "1", "Median search": "45 ms", "Failures": "0"}

    assert tiles(owner.open("overview")) == expected | {"Writes": "2"}
    roll_up(team.project.workspace_id)
    assert tiles(owner.open("overview", period="90d")) == expected | {"Writes": "2"}
    hourly = owner.open("overview", period="24h")
    assert tiles(hourly) == expected | {"New memories": "2"}
    assert len(hourly.select_one(".plot").select(".column")) == 24


def test_a_large_project_shows_its_last_measure(team, owner, monkeypatch):
    monkeypatch.setattr(figures, "_MAX_LIVE_COUNT", 1)
    for text in ("Takes tea.", "Plays the oboe."):
        team.key().store(text)
    roll_up(team.project.workspace_id, measure=True)
    assert tiles(owner.open("overview"))["Stored memories"] == "2"


def test_failed_operations_and_searches_that_lost_a_stage_are_failures(team, owner):
    operation = team.key().say("I keep bees.")
    team.key().search("bees", rerank=False)
    with team.inside():
        Operation.objects.filter(id=operation["id"]).update(status="failed", finished_at=timezone.now())
        LoggedRecall.objects.filter(realm_id=team.project.id).update(degraded=True)

    page = owner.open("overview")

    assert tiles(page)["Failures"] == "2"
    assert len(page.select(".alarming rect[class^=series]")) == 2


def test_activity_does_not_quote_a_deleted_memory(team, owner):
    agent = team.key()
    agent.store("Takes tea.")
    agent.request("DELETE", f"/memories/{agent.store('Plays the oboe.')['id']}")
    activity = text_of(owner.open("overview").select_one("#activity"))
    assert "Takes tea." in activity
    assert "now deleted" in activity
    assert "oboe" not in activity


def test_only_admins_see_what_awaits_review(team, owner):
    team.key().store("Refunds take a week.", shared="project", expect=202)
    assert "See all 1 Refunds take a week." in text_of(owner.open("overview").select_one("#waiting"))
    assert not Visitor(team, "member").open("overview").select("#waiting")


def test_an_unknown_period_is_refused(owner):
    assert "period" in text_of(owner.open("overview", period="1y", expect=400))
