"""The projects page, and the switcher in the sidebar."""

import json
from uuid import uuid4

from keepwell.interfaces.dashboard.navigation import PROJECTS_SHOWN
from keepwell.lifecycle.erasure import receipts
from keepwell.workspaces.accounts.models import Membership
from keepwell.workspaces.projects.lookup import ensure_project
from keepwell.workspaces.projects.models import Project
from tests.callers import Team
from tests.interfaces.dashboard.visitors import Visitor, text_of


def test_a_new_project_is_opened_and_a_bad_or_taken_name_is_explained(owner):
    name = f"über {uuid4().hex}"

    assert text_of(owner.send("create_project", name=name.upper()).select_one(".switcher strong")) == name

    assert "has a project of that name" in text_of(owner.send("create_project", name=name, expect=409).main)
    for bad in ("a/b", "..", " ", "", "x" * 64, "\x00"):
        assert "name:" in text_of(owner.send("create_project", name=bad, expect=400).main)


def test_renaming_the_open_project_moves_to_its_new_address(owner, team):
    name = uuid4().hex

    page = owner.send("rename_project", team.project.id, name=name)

    assert text_of(page.select_one(".switcher strong")) == name


def test_deleting_a_project_needs_its_name_and_gives_a_receipt_that_verifies(owner, team, agent):
    owner.send("delete_project", team.project.id, confirmed="yes", expect=400)
    assert agent.memories(user_id="u1") == []

    page = owner.send("delete_project", team.project.id, confirmed=team.project.name)

    receipt = page.select_one(".receipt pre").text
    assert receipts.verified(receipt.encode(), receipts.public_key())
    assert json.loads(receipt)["project_id"] == str(team.project.id)
    assert page.select_one(".receipt a")["href"] == f"/app/{team.workspace}/"
    agent.get("/memories", expect=401)


def test_another_workspaces_project_cannot_be_touched(owner):
    theirs = Team("other pages").project

    owner.send("rename_project", theirs.id, name="mine", expect=404)
    owner.send("delete_project", theirs.id, confirmed=theirs.name, expect=404)

    assert Project.objects.get(id=theirs.id).name == theirs.name


def test_a_workspace_with_no_project_stays_in_the_switcher_and_can_be_deleted(owner, own_workspace):
    name = own_workspace.workspace
    theirs = Visitor(own_workspace)
    Membership.objects.create(person=owner.person, workspace_id=own_workspace.project.workspace_id, role="viewer")
    theirs.send("delete_project", own_workspace.project.id, confirmed=own_workspace.project.name)
    assert owner.open("projects").select_one(f'.switcher a[href="/app/{name}/"]')
    assert b"Go to acme" in owner.client.get(f"/app/{name}/").content

    own_workspace.project = ensure_project(name, "again")
    theirs.send("delete_workspace", confirmed="yes", expect=400)
    theirs.send("delete_workspace", confirmed=name)

    assert theirs.client.get("/")["Location"] == "/accounts/workspaces/new/"
    assert name not in text_of(owner.open("projects"))


def test_the_switcher_shows_the_first_projects_and_finds_the_rest(team):
    names = [Team().project.name for _ in range(PROJECTS_SHOWN + 1)]
    viewer = Visitor(team, "viewer")

    page = viewer.open("members")
    found = viewer.open("find_projects", containing=max(names).upper())

    assert len(page.select("#places a")) == PROJECTS_SHOWN
    assert page.select_one(".switcher input")
    assert [link.text for link in found.select("main a")] == [max(names)]


def test_the_sidebar_leads_to_a_new_workspace_and_to_every_account_setting(owner):
    links = {text_of(link): link["href"] for link in owner.open("members").select(".switcher a")}

    account = owner.client.get(links["Your account"]).content.decode()

    assert b"Create a workspace" in owner.client.get(links["New workspace"]).content
    for path in ("/accounts/password/change/", "/accounts/2fa/", "/accounts/delete/"):
        assert f'href="{path}"' in account
        assert owner.client.get(path, follow=True).status_code == 200
