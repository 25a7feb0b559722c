"""Inviting people, changing their roles, and parting."""

from uuid import uuid4

import pytest
from django.core import mail
from django.test import Client

from keepwell.workspaces.accounts import members
from keepwell.workspaces.accounts.models import Invitation, Membership
from keepwell.workspaces.projects import keys
from tests.callers import Caller, Team
from tests.interfaces.dashboard.visitors import Visitor, text_of


@pytest.fixture
def team(database):
    made = Team("other pages")
    for table in (Membership, Invitation):
        table.objects.filter(workspace_id=made.project.workspace_id).delete()
    return made


def key_made_by(visitor):
    actor = members.actor_for(visitor.person.memberships.get(), visitor.team.project)
    with visitor.team.inside():
        return Caller(keys.create_key(visitor.team.project, keys.NewKey(role="agent"), by=actor)[1])


def row_of(page, visitor):
    return next(row for row in page.select("tbody tr") if visitor.person.email in row.text)


def test_without_mail_the_link_is_shown_once_and_works_until_it_is_revoked(owner):
    link = owner.send("invite_member", email="ada@example.com", role="admin").select_one(".copyable pre").text
    assert Client().get(link[link.index("/accounts/") :]).status_code == 200
    page = owner.open("pending_invitations")
    assert f"ada@example.com By {owner.person.email} Admin" in text_of(page.tbody)
    assert link not in str(page)

    owner.client.post(page.tbody.form["action"], {"confirmed": "yes"})

    assert Client().get(link[link.index("/accounts/") :]).status_code == 404
    assert "No invitations are waiting" in text_of(owner.open("pending_invitations"))


def test_with_mail_only_the_invited_person_sees_the_link(owner, settings):
    settings.SENDS_MAIL = True

    page = owner.send("invite_member", email="ada@example.com", role="viewer")

    assert "on its way to ada@example.com" in text_of(page)
    assert "/accounts/invitation/" not in str(page)
    assert "/accounts/invitation/" in mail.outbox[-1].body


def test_bad_input_is_explained(owner):
    assert "email:" in text_of(owner.send("invite_member", email="<b>", role="admin", expect=400))
    assert "role:" in text_of(owner.send("invite_member", email="a@example.com", role="king", expect=400))
    assert "a member already" in text_of(
        owner.send("invite_member", email=owner.person.email, role="admin", expect=409)
    )
    owner.send("remove_member", uuid4(), expect=404)


def test_an_admin_has_no_power_over_owners_and_a_viewer_can_only_leave(owner, team):
    admin = Visitor(team, "admin")
    viewer = Visitor(team, "viewer")

    page = admin.open("members")

    assert not row_of(page, owner).form
    assert not page.select("option[value=owner]")
    admin.send("remove_member", owner.person.id, confirmed="yes", expect=403)
    admin.send("change_role", admin.person.id, role="owner", confirmed="yes", expect=403)
    assert [form["action"] for form in viewer.open("members").select("main form")] == [viewer.url("leave_workspace")]


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize(("act", "fields"), [("remove_member", {}), ("change_role", {"role": "viewer"})])
def test_removal_and_demotion_revoke_their_keys_unless_asked_to_keep_them(owner, team, act, fields, keep):
    admin = Visitor(team, "admin")
    key = key_made_by(admin)
    box = owner.send(act, admin.person.id, **fields).select_one("main input[type=checkbox]")

    page = owner.send(act, admin.person.id, confirmed="yes", **fields, **({box["name"]: box["value"]} if keep else {}))

    assert ("One API key is revoked" in text_of(page)) != keep
    key.get("/memories", user_id="u1", expect=200 if keep else 401)
    assert not admin.person.memberships.filter(role="admin").exists()


def test_the_last_owner_cannot_leave_until_there_is_another(owner, team):
    heir = Visitor(team, "member")
    assert not row_of(owner.open("members"), owner).form
    assert "would have no owner" in text_of(owner.send("leave_workspace", confirmed="yes", expect=409))
    owner.send("change_role", owner.person.id, role="admin", confirmed="yes", expect=409)

    owner.send("change_role", heir.person.id, role="owner", confirmed="yes")

    assert "You have left other pages" in text_of(owner.send("leave_workspace", confirmed="yes"))
    owner.open("members", expect=404)
