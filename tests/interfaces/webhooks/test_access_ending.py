"""A project's text stops going to an address once whoever gave that address has lost access."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from keepwell.interfaces.webhooks import endpoints, sending
from keepwell.interfaces.webhooks.endpoints import NewEndpoint
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.workspaces.accounts import members, people
from keepwell.workspaces.projects import llm as project_llm
from keepwell.workspaces.projects.keys import NewKey, create_key
from keepwell.workspaces.projects.models import Key, LlmChoice
from tests.callers import Caller
from tests.interfaces.dashboard.visitors import Visitor, text_of
from tests.workspaces.accounts.browsing import join

SAID = {"user_id": "ana", "messages": [{"role": "user", "content": "I keep bees."}]}


@pytest.fixture
def receiver(new_receiver, settings):
    settings.WEBHOOK_ALLOW_PRIVATE_URLS = settings.LLM_ALLOW_PRIVATE_URLS = True
    return new_receiver()


class Colleague:
    """An admin with a key of their own making."""

    def __init__(self, team):
        self.team = team
        self.membership = join(team, "admin")
        self.actor = members.actor_for(self.membership, team.project)
        self.operator = members.operator_in(team.project.workspace_id)
        self.key = Caller(create_key(team.project, NewKey(role="admin"), by=self.actor)[1])

    def add_webhook(self, url):
        with self.team.inside():
            return endpoints.create_endpoint(self.actor, NewEndpoint(url=url, events=["memory.created"]))[0].id

    def remove(self, **options):
        members.remove(self.operator, self.membership.person_id, **options)

    def demote(self):
        members.change_role(self.operator, self.membership.person_id, "member")

    def delete_account(self):
        people.delete(self.membership.person)


@pytest.fixture
def colleague(team):
    return Colleague(team)


def add_webhook(caller, url):
    return caller.post("/webhooks", {"url": url, "events": ["memory.created"]})["id"]


def is_sent(team, receiver, endpoint_id):
    before = len(receiver.requests)
    team.key().store(f"Has locker {timezone.now().microsecond}.")
    sending.send_due(team.project.workspace_id, endpoint_id)
    return len(receiver.requests) > before


@pytest.mark.parametrize("leave", [Colleague.remove, Colleague.demote, Colleague.delete_account])
def test_a_webhook_stops_with_its_maker_and_whoever_takes_it_over_loses_nothing(
    team, admin, colleague, receiver, leave
):
    endpoint_id = colleague.add_webhook(receiver.url)
    path = f"/webhooks/{endpoint_id}"
    assert is_sent(team, receiver, endpoint_id)
    admin.store("Was waiting.")

    leave(colleague)

    assert not is_sent(team, receiver, endpoint_id)
    renamed = admin.patch(path, {"name": "CRM", "url": receiver.url})
    assert (renamed["enabled"], renamed["disabled_reason"]) == (False, "access_ended")
    assert not is_sent(team, receiver, endpoint_id)
    assert [one["cause"] for one in admin.all(f"{path}/deliveries", status="failed")] == ["access_ended"] * 3

    assert admin.patch(path, {"enabled": True})["enabled"]
    admin.post(f"{path}/replay", {"since": "2020-01-01T00:00:00Z"})
    sending.send_due(team.project.workspace_id, endpoint_id)
    assert len(receiver.requests) == 4


def test_so_does_one_that_their_key_made_or_pointed_elsewhere(team, admin, colleague, receiver):
    grandchild = Caller(colleague.key.post("/keys", {"role": "admin"})["secret"])
    made = add_webhook(grandchild, receiver.url)
    pointed = add_webhook(admin, f"{receiver.url}/ours")
    colleague.key.patch(f"/webhooks/{pointed}", {"url": receiver.url})
    renamed = add_webhook(admin, receiver.url)
    colleague.key.patch(f"/webhooks/{renamed}", {"name": "CRM", "enabled": True})
    through_mem0 = Client().post(
        f"/mem0/api/v1/webhooks/projects/{team.project.id}/",
        {"name": "CRM", "url": receiver.url, "event_types": ["memory_add"]},
        content_type="application/json",
        headers={"Authorization": f"Token {colleague.key.secret}"},
    )

    colleague.remove()

    theirs = [made, pointed, through_mem0.json()["webhook_id"]]
    assert [is_sent(team, receiver, one) for one in theirs] == [False] * 3
    assert is_sent(team, receiver, renamed)


def test_keeping_their_keys_keeps_only_what_those_keys_set(team, colleague, receiver):
    personal = colleague.add_webhook(receiver.url)
    of_service = add_webhook(colleague.key, receiver.url)

    colleague.remove(keep_keys=True)

    assert not is_sent(team, receiver, personal)
    assert is_sent(team, receiver, of_service)


def test_a_webhook_ends_with_its_key_but_outlasts_a_rotation(team, admin, colleague, receiver):
    revoked, expired, rotated = (team.key("admin") for _ in range(3))
    made = [add_webhook(key, receiver.url) for key in (revoked, expired, rotated, colleague.key)]

    admin.delete(f"/keys/{revoked.actor.key_id}")
    Key.objects.filter(id=expired.actor.key_id).update(expires_at=timezone.now() - timedelta(seconds=1))
    successor = admin.post(f"/keys/{rotated.actor.key_id}/rotate", {"overlap_seconds": 0})
    admin.post(f"/keys/{colleague.key.actor.key_id}/rotate", {"overlap_seconds": 0})
    assert [is_sent(team, receiver, one) for one in made] == [False, False, True, True]

    admin.delete(f"/keys/{successor['id']}")
    colleague.remove()
    assert [is_sent(team, receiver, one) for one in made] == [False] * 4


def test_the_dashboard_says_why_and_offers_to_take_over(team, colleague, receiver):
    endpoint_id = colleague.add_webhook(receiver.url)
    colleague.remove()
    visitor = Visitor(team, "admin")

    page = text_of(visitor.open("webhook", endpoint_id).main)
    assert "has lost admin access" in page
    assert "Take over" in page

    visitor.send("enable_webhook", endpoint_id)
    assert is_sent(team, receiver, endpoint_id)


@pytest.mark.usefixtures("receiver")
@pytest.mark.parametrize("gave", ["url", "api_key"])
def test_their_llm_gets_nothing_until_an_admin_sets_it_again(team, admin, colleague, llm, gave):
    choice = {"url": llm.url, "model": "small"}
    if gave == "api_key":
        admin.put("/llm", choice)
    colleague.key.put("/llm", choice | {"api_key": "theirs"})
    admin.put("/llm", choice | {"instructions": "Skip health."})

    colleague.remove()

    with team.inside():
        assert project_llm.set_instructions(admin.actor, "Skip money.").access_ended
    failed = admin.post("/messages", SAID, wait=30)
    assert (failed["error"]["code"], llm.requests) == ("llm_access_ended", [])
    assert "has lost admin access" in text_of(Visitor(team, "admin").open("llm_settings").main)

    assert not admin.put("/llm", choice)["access_ended"]
    assert admin.post(f"/operations/{failed['id']}/retry", wait=30)["status"] == "succeeded"
    assert llm.requests


def test_the_migration_finds_who_gave_the_addresses_that_were_stored_without_that(team, admin, colleague, receiver):
    made = colleague.add_webhook(receiver.url)
    admin.patch(f"/webhooks/{made}", {"name": "CRM"})
    pointed = add_webhook(admin, f"{receiver.url}/ours")
    colleague.key.patch(f"/webhooks/{pointed}", {"url": receiver.url})
    moved_away = colleague.add_webhook("http://localhost:9/")
    admin.patch(f"/webhooks/{moved_away}", {"url": receiver.url})
    colleague.key.put("/llm", {"url": receiver.url, "model": "small"})
    admin.put("/llm", {"url": receiver.url, "model": "large"})
    colleague.remove()

    with team.inside(), connection.cursor() as cursor:
        Endpoint.objects.filter(project_id=team.project.id).update(set_by=[])
        LlmChoice.objects.filter(project=team.project).update(set_by=[])
        migration = import_module("keepwell.interfaces.webhooks.migrations.0003_set_by_from_audit_log")
        [step] = migration.Migration.operations
        for statement in step.sql:
            cursor.execute(statement)

    assert [is_sent(team, receiver, one) for one in (made, pointed, moved_away)] == [False, False, True]
    assert admin.get("/llm")["access_ended"]
