"""Making, rotating and revoking keys in the dashboard."""

import pytest
from django.contrib.sessions.models import Session

from tests.callers import Caller, Team
from tests.interfaces.dashboard.visitors import Visitor, text_of


def test_a_new_key_has_what_the_form_said_and_its_secret_is_only_in_that_reply(owner, admin):
    fields = {"name": "Shop", "role": "reader", "user_id": "ana", "namespaces": "a, b\r\n\r\n c "}

    secret = owner.send("create_key", **fields, expires_at="2099-01-02").pre.text

    key = admin.get(f"/keys/{Caller(secret).actor.key_id}")
    assert (key["name"], key["role"], key["user_id"], key["namespaces"]) == ("Shop", "reader", "ana", ["a, b", "c"])
    assert key["expires_at"].startswith("2099-01-02T00:00")
    listing = owner.open("keys")
    session = Session.objects.get(pk=owner.client.session.session_key)
    assert secret not in f"{listing} {owner.client.cookies} {session.get_decoded()}"
    assert listing.find("a", href=f"{owner.url('undo')}?key_id={key['id']}")


@pytest.mark.parametrize(("overlap", "status"), [(0, 401), (3600, 200)])
def test_a_rotated_key_works_for_as_long_as_the_overlap(owner, agent, overlap, status):
    new = Caller(owner.send("rotate_key", agent.actor.key_id, overlap_seconds=overlap).pre.text)

    assert [key.request("GET", "/operations").status_code for key in (agent, new)] == [status, 200]


def test_a_key_is_marked_as_a_teammates_when_it_is_made_or_later(owner):
    ana = Caller(owner.send("create_key", user_id="ana", teammate="true").pre.text)
    ana.post("/record/handoffs", {"summary": "Done."})
    assert f"by Key {ana.secret[:11]} user ana" in text_of(owner.open("record_handoffs"))

    owner.send("mark_key", ana.actor.key_id, teammate="false")
    ana.get("/record/tasks", expect=403)
    owner.send("mark_key", ana.actor.key_id, teammate="true", confirmed="yes")
    ana.get("/record/tasks", expect=200)


def test_a_revoked_key_stops_and_moves_to_its_own_list(owner, agent):
    owner.send("revoke_key", agent.actor.key_id, confirmed="yes")

    agent.get("/operations", expect=401)
    assert [agent.secret[:11] in text_of(owner.open("keys", status=one)) for one in ("active", "revoked")] == [
        False,
        True,
    ]


def test_a_key_gets_no_more_than_its_maker_has_and_stays_in_its_project(team, owner):
    admin = Visitor(team, "admin")

    assert not admin.open("new_key").select("[value=owner]")
    admin.send("create_key", role="owner", expect=403)
    owner.send("revoke_key", Team().key().actor.key_id, confirmed="yes", expect=404)
    assert "is in the past" in text_of(owner.send("create_key", expires_at="2020-01-01", expect=400))
    assert "namespaces" in text_of(owner.send("create_key", namespaces="n\n" * 101, expect=400))
