"""Roles, leaving, removal, and telling owners."""

import json
import time
from contextlib import suppress

import pytest
from django.core import mail as outgoing
from django.db import transaction

from keepwell.core.errors import Conflict, Forbidden, NotFound
from keepwell.lifecycle.erasure import project_deletion
from keepwell.store.actions import creating
from keepwell.store.actions.proposals import NewMemory
from keepwell.workspaces.accounts import invitations, members, notices, people, tasks
from keepwell.workspaces.accounts.models import Membership, Person
from keepwell.workspaces.projects.keys import NewKey, create_key
from keepwell.workspaces.projects.models import Key
from tests.callers import Caller, Team, in_parallel, texts
from tests.commands import keepwell
from tests.live import free_port
from tests.workspaces.accounts.browsing import Browser, join, new_address


def test_a_person_signs_with_a_key_of_their_own_that_opens_nothing(crew, team):
    membership = join(crew, "viewer")
    [actor] = set(in_parallel(lambda _: members.actor_for(membership, crew.project), range(3)))
    key = Key.objects.get(id=actor.key_id)

    assert (actor.role, members.actor_for(join(crew, "member"), crew.project).role) == ("reader", "agent")
    assert members.addresses_behind([key.id, None]) == {key.id: membership.person.email}
    assert str(key.id) in {one["key_id"] for one in crew.key("owner").all("/members")}
    for guess in (key.digest, key.id, key.prefix):
        Caller(guess).get("/memories", expect=401)
    assert str(key.id) not in keepwell("keys", "list", "--json")
    with pytest.raises(NotFound):
        members.actor_for(membership, team.project)


def test_what_one_person_wrote_can_be_undone_after_they_have_gone(crew):
    owner = crew.key("owner")
    gone = join(crew, "member")
    staying = join(crew, "member")
    for membership, text in [(gone, "Ada likes tea."), (staying, "Ada lives in Oslo.")]:
        with crew.inside():
            creating.remember(members.actor_for(membership, crew.project), [NewMemory(text=text, user_id="u1")])
    people.delete(gone.person)

    owner.post("/undos", {"key_id": str(members.key_id_of(gone.person_id, crew.project.id))}, wait=30)

    assert texts(owner.memories(user_id="u1")) == ["Ada lives in Oslo."]


def test_nobody_grants_or_takes_away_more_than_they_have(crew):
    owner, admin, member = (join(crew, role) for role in ("owner", "admin", "member"))
    join(crew, "owner")
    as_admin = members.actor_in(admin)

    for attempt in (
        lambda: members.change_role(as_admin, admin.person_id, "owner"),
        lambda: members.change_role(as_admin, owner.person_id, "viewer"),
        lambda: members.remove(as_admin, owner.person_id),
        lambda: members.remove(members.actor_in(member), admin.person_id),
    ):
        with pytest.raises(Forbidden):
            attempt()
    assert members.change_role(as_admin, member.person_id, "admin")[0].role == "admin"

    members.remove(members.actor_in(owner), admin.person_id)
    with pytest.raises(Forbidden):
        members.remove(as_admin, member.person_id)


def test_the_last_owner_stays(crew, team):
    path = f"/members/{join(crew, 'owner').person_id}"
    key = crew.key("owner")

    assert key.delete(path, expect=409)["code"] == "last_owner"
    assert key.patch(path, {"role": "admin"}, expect=409)["code"] == "last_owner"
    team.key("owner").delete(path, expect=404)
    crew.key("owner", user_id="u1").get("/members", expect=403)


@pytest.mark.parametrize(
    "step",
    [
        lambda me, _other: members.leave(me),
        lambda me, _other: people.delete(me.person),
        lambda me, other: members.change_role(members.actor_in(me), other.person_id, "admin"),
    ],
    ids=["leave", "delete their accounts", "demote each other"],
)
def test_one_owner_is_left_when_two_act_at_once(crew, step, monkeypatch):
    owners = [join(crew, "owner"), join(crew, "owner")]
    withdraw = members.departure.withdraw
    # Between the check and the commit, so that the two overlap unless something keeps them apart.
    monkeypatch.setattr(members.departure, "withdraw", lambda *a, **k: time.sleep(0.2) or withdraw(*a, **k))

    def attempt(pair):
        with suppress(Conflict, Forbidden):
            step(*pair)

    in_parallel(attempt, [owners, owners[::-1]])

    assert Membership.objects.filter(workspace=crew.project.workspace, role="owner").count() == 1


def test_demotion_and_removal_take_back_invitations(crew):
    leaver = join(crew, "owner")
    key = crew.key("owner")
    join(crew, "owner")
    for role in ("owner", "admin"):
        invitations.invite(members.actor_in(leaver), new_address(), role)

    key.patch(f"/members/{leaver.person_id}", {"role": "admin"})
    assert [one["role"] for one in key.all("/invitations")] == ["admin"]
    key.delete(f"/members/{leaver.person_id}")
    assert key.all("/invitations") == []


@pytest.mark.parametrize(
    ("method", "body", "query", "working"),
    [
        ("DELETE", None, {}, []),
        ("DELETE", None, {"keep_keys": "true"}, ["admin", "agent"]),
        ("PATCH", {"role": "member"}, {}, ["agent"]),
    ],
)
def test_keys_that_someone_made_go_with_their_rights(crew, method, body, query, working):
    leaver = join(crew, "owner")
    owner = crew.key("owner")
    made = {}
    join(crew, "owner")
    maker = members.actor_in(leaver)
    for role in ("owner", "admin", "agent"):
        made[role] = Caller(create_key(crew.project, NewKey(role=role), by=maker)[1])
        maker = made[role].actor

    reply = owner.call(method, f"/members/{leaver.person_id}", body, **query)

    assert [role for role, key in made.items() if key.request("GET", "/memories").status_code == 200] == working
    assert reply["revoked_keys"] == 3 - len(working)


@pytest.mark.parametrize("first_home", ["deleted", "kept"])
def test_someones_keys_still_go_with_them_after_the_project_that_made_them_is_deleted(crew, first_home):
    leaver = join(crew, "owner")
    owner = crew.key("owner")
    doomed = Team(crew.workspace).project
    join(crew, "owner")
    maker = members.actor_for(leaver, doomed if first_home == "deleted" else crew.project)
    between = Caller(create_key(doomed, NewKey(role="owner"), by=maker)[1])
    survivor = Caller(between.post("/keys", {"project_id": str(crew.project.id), "role": "owner"})["secret"])

    project_deletion.delete_project(owner.actor, doomed.id)
    survivor.get("/memories")
    owner.delete(f"/members/{leaver.person_id}")

    survivor.get("/memories", expect=401)


def test_deleting_an_account_leaves_its_acts_and_not_its_address(crew):
    membership = join(crew, "owner")
    person = membership.person
    key_id = members.actor_in(membership).key_id
    browser = Browser().as_(person)
    elsewhere = Browser().as_(person)
    assert "would have no owner" in browser.submit("/accounts/delete/", confirm=person.email).text
    join(crew, "owner")
    assert "not your address" in browser.submit("/accounts/delete/", confirm="yes").text

    browser.submit("/accounts/delete/", confirm=person.email)

    assert (browser.who, elsewhere.who) == (None, None)
    assert not Person.objects.filter(email=person.email).exists()
    assert members.addresses_behind([key_id]) == {}
    events = crew.key("owner").all("/audit")
    assert [one["event"] for one in events if one["key_id"] == str(key_id)] == ["member.removed"]
    assert person.email not in str(events)


def test_owners_are_told_after_the_commit_and_after_an_outage(crew, settings):
    owner = join(crew, "owner")
    workspace_id = crew.project.workspace_id
    working = settings.EMAIL_BACKEND
    join(crew, "admin")
    with transaction.atomic():
        notices.tell_owners(workspace_id, "Never", "")
        transaction.set_rollback(True)
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    notices.tell_owners(workspace_id, "80%\nused", "Of your writes.")

    settings.EMAIL_BACKEND = working
    tasks.resend_notices()
    tasks.resend_notices()

    assert [(sent.to, sent.subject) for sent in outgoing.outbox] == [([owner.person.email], "[Keepwell] 80% used")]


def test_the_operator_adds_lists_and_removes_people(crew):
    address = new_address()
    browser = Browser()
    here = ("--workspace", "crew")
    keepwell("accounts", "add", address, *here, "--role", "admin")
    browser.submit(keepwell("accounts", "add", address.upper(), *here).strip())

    assert browser.who == address
    assert keepwell("accounts", "list", *here) == f"{address}  crew (admin)\n"
    keepwell("accounts", "remove", address, *here)
    assert json.loads(keepwell("accounts", "list", *here, "--json")) == []
    keepwell("accounts", "remove", address, "--yes")
    assert "Nobody has that address" in keepwell("accounts", "link", address, expect=1)
    assert "e-mail address" in keepwell("accounts", "add", "ada", *here, expect=1)
