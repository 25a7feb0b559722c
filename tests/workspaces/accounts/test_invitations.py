"""Inviting, with and without mail."""

import pytest
from django.utils import timezone

from keepwell.core.errors import Forbidden, NotFound
from keepwell.workspaces.accounts import invitations, members
from keepwell.workspaces.accounts.models import Invitation, Membership, Person
from keepwell.workspaces.projects.models import Key
from tests.callers import in_parallel
from tests.workspaces.accounts.browsing import PASSWORD, Browser, join, mailed_link, new_address, new_person


def invite(owner, address, **options):
    return owner.post("/invitations", {"email": address, "role": "admin"}, **options)


def token_of(link):
    return link.split("/")[-2]


@pytest.mark.parametrize("sends_mail", [True, False])
def test_a_newcomer_signs_up_with_the_invited_address_and_joins_once(crew, settings, sends_mail):
    settings.SENDS_MAIL, address, owner, browser = sends_mail, new_address(), crew.key("owner"), Browser()
    shown = invite(owner, f" {address.upper()}")["secret"]
    assert (shown is None) == sends_mail
    link = shown or mailed_link(address)
    assert token_of(link) not in str(list(Invitation.objects.values()))

    back = browser.submit(browser.submit(link).url, email=new_address(), password1=PASSWORD).url
    assert browser.submit(back).url == "/"

    assert browser.who == address
    assert [(one["email"], one["role"]) for one in owner.all("/members")] == [(address, "admin")]
    assert owner.all("/invitations") == []
    assert browser.open(link).status_code == 404
    events = owner.all("/audit")
    assert {"invitation.created", "member.added"} <= {event["event"] for event in events}
    assert address not in str(events)


def test_someone_else_cannot_accept_and_the_invited_can_after_signing_in(crew):
    invited = new_person()
    other = new_person()
    link = invite(crew.key("owner"), invited.email)["secret"]
    browser = Browser().as_(other)
    with pytest.raises(Forbidden):
        invitations.accept(other, token_of(link))

    sign_in = browser.submit(link).url
    browser.submit(browser.submit(sign_in, login=invited.email, password=PASSWORD).url)

    assert Membership.objects.get(workspace=crew.project.workspace).person == invited


def test_an_invitation_ends_by_time_revocation_replacement_or_with_its_key(crew):
    owner = crew.key("owner")
    brief = crew.key("owner")
    expired, revoked, replaced = (invite(owner, new_address()) for _ in range(3))
    orphan = invite(brief, new_address())
    browser = Browser()
    sign_up = browser.submit(revoked["secret"]).url

    Invitation.objects.filter(id=expired["id"]).update(expires_at=timezone.now())
    owner.delete(f"/invitations/{revoked['id']}")
    newer = invite(owner, replaced["email"])
    Key.objects.filter(id=brief.actor.key_id).update(revoked_at=timezone.now())

    assert [Browser().open(one["secret"]).status_code for one in (expired, revoked, replaced, orphan)] == [404] * 4
    assert [one["id"] for one in owner.all("/invitations")] == [newer["id"]]
    assert "not open" in browser.open(sign_up).text


def test_parallel_acceptance_uses_an_invitation_once(crew):
    person = new_person()
    token = token_of(invite(crew.key("owner"), person.email)["secret"])

    def accept(_):
        try:
            return invitations.accept(person, token).role
        except NotFound:
            return "gone"

    assert sorted(in_parallel(accept, range(3))) == ["admin", "gone", "gone"]


def test_a_closed_server_takes_no_newcomer_even_by_invitation(crew, settings):
    settings.SIGNUP, address = "closed", new_address()

    assert Browser().submit(invite(crew.key("owner"), address)["secret"]).status_code == 403
    assert not Person.objects.filter(email=address).exists()


def test_bad_invitations_name_their_fault(crew, team, monkeypatch):
    owner = crew.key("owner")
    for address in ("", "ada", "a@example.com, b@example.com", "a@example.com\nBcc: b", "owner@localhost"):
        assert "email" in invite(owner, address, expect=400)["errors"]
    assert invite(owner, join(crew, "viewer").person.email, expect=409)["code"] == "already_member"
    invite(crew.key("owner", user_id="u1"), new_address(), expect=403)
    team.key("owner").delete(f"/invitations/{invite(owner, new_address())['id']}", expect=404)
    monkeypatch.setattr(invitations, "MOST_A_DAY", 1)
    assert invite(owner, new_address(), expect=409)["code"] == "too_many_invitations"


def test_an_admin_neither_sends_nor_replaces_an_owners_invitation(crew):
    admin = members.actor_in(join(crew, "admin"))
    address = new_address()
    sent, _ = invitations.invite(members.actor_in(join(crew, "owner")), address, "owner")

    for attempt in (
        lambda: invitations.invite(admin, new_address(), "owner"),
        lambda: invitations.invite(admin, address, "viewer"),
        lambda: invitations.revoke(admin, sent.id),
        lambda: invitations.invite(members.actor_in(join(crew, "member")), new_address(), "viewer"),
    ):
        with pytest.raises(Forbidden):
            attempt()
