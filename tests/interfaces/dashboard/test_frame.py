"""What all pages share: arriving, switching, and how a refusal is shown."""

from uuid import uuid4

import pytest
from django.test import Client

from keepwell.workspaces.accounts.models import Membership
from tests.interfaces.dashboard.visitors import Visitor, text_of

HTMX = {"HX-Request": "true"}


def test_the_front_door_leads_to_signing_in_to_a_first_workspace_or_to_a_project(team):
    assert Client().get("/")["Location"].startswith("/accounts/login/")
    assert Visitor(team, None).client.get("/")["Location"] == "/accounts/workspaces/new/"
    assert Visitor(team).client.get("/", follow=True).request["PATH_INFO"].startswith(f"/app/{team.workspace}/")


def test_a_workspace_with_no_project_is_closed_to_outsiders_and_lets_only_an_owner_make_one(own_workspace):
    own_workspace.project.delete()
    address = f"/app/{own_workspace.workspace}/"

    assert Visitor(own_workspace, None).client.post(address).status_code == 404
    assert b"An owner of the workspace can" in Visitor(own_workspace, "admin").client.post(address).content
    owner = Visitor(own_workspace).client
    assert b"must be 1 to 63 letters" in owner.post(address, {"name": "a/b"}).content
    assert owner.post(address, {"name": "Fresh"})["Location"] == f"{address}fresh/"


def test_a_removed_member_is_shut_out_at_their_next_request(owner):
    owner.open("operations")

    Membership.objects.filter(person=owner.person).delete()

    owner.open("operations", expect=404)


def test_a_refusal_appears_in_the_form_that_caused_it(owner):
    response = owner.client.post(owner.url("retry_operation", uuid4()), headers=HTMX)

    assert response["HX-Retarget"] == "find .problem"
    assert b"There is no such operation." in response.content


@pytest.mark.parametrize("query", [{"status": "odd"}, {"cursor": "odd"}, {"odd": "1"}, {"status": "\x00"}])
def test_a_bad_parameter_is_named(owner, query):
    assert f"{next(iter(query))}:" in text_of(
        owner.open("operations", expect=400, **query).select_one(".error:not([hidden])")
    )


def test_a_body_past_its_limit_is_refused_unread(owner):
    def post(client, address, length):
        return client.post(address, {}, CONTENT_LENGTH=str(length))

    assert post(Client(enforce_csrf_checks=True), "/accounts/login/", 9 * 2**20).status_code == 413
    assert post(Client(enforce_csrf_checks=True), owner.url("add_document"), 2**40).status_code == 302
    assert "the limit is 16,777,216" in post(owner.client, owner.url("add_document"), 2**30).text
    assert "the limit is 8,388,608" in post(owner.client, owner.url("cancel_operation", uuid4()), 9 * 2**20).text


def test_a_form_that_cannot_be_read_says_so(owner):
    assert "10,000 fields" in text_of(owner.send("add_document", expect=413, **{f"f{n}": "" for n in range(10_002)}))
    assert owner.client.post(owner.url("add_document"), "x", content_type="multipart/form-data").status_code == 400
