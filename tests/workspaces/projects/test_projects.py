"""An owner's projects."""

from uuid import uuid4

import pytest

from keepwell.core import limits
from keepwell.workspaces.projects.models import Project
from tests.callers import Caller, in_parallel


@pytest.fixture
def owner(team):
    return team.key("owner")


def test_an_owner_makes_a_project_and_a_key_for_it_which_outlasts_a_renaming(owner):
    first = uuid4().hex
    second = uuid4().hex
    project = owner.post("/projects", {"name": f" {first.upper()} "}, expect=201)
    admin = Caller(owner.post("/keys", {"project_id": project["id"], "role": "admin"})["secret"])

    renamed = owner.patch(f"/projects/{project['id']}", {"name": second})

    assert (project["name"], admin.get("/whoami")["project"]) == (first, second)
    assert owner.all("/projects", name=second) == [renamed] == [owner.get(f"/projects/{project['id']}")]
    events = [one for one in admin.all("/audit") if one["key_id"] == str(owner.actor.key_id)]
    assert [one["event"] for one in events] == ["project.renamed", "key.created", "project.created"]


def test_a_name_is_taken_once_and_must_be_a_name(team, owner):
    name = uuid4().hex
    replies = in_parallel(lambda _: owner.request("POST", "/projects", {"name": name}), range(4))

    assert sorted(reply.status_code for reply in replies) == [201, 409, 409, 409]
    assert owner.patch(f"/projects/{team.project.id}", {"name": name}, expect=409)["code"] == "project_exists"
    assert "name" in owner.post("/projects", {"name": "a/b"}, expect=400)["errors"]


def test_parallel_requests_stop_at_the_cap(team, owner, monkeypatch):
    monkeypatch.setattr(limits, "PROJECTS", Project.objects.filter(workspace=team.project.workspace).count() + 1)

    replies = in_parallel(lambda _: owner.request("POST", "/projects", {"name": uuid4().hex}).json(), range(3))

    assert sorted(reply.get("code", "") for reply in replies) == ["", "too_many_projects", "too_many_projects"]


def test_another_workspace_is_out_of_reach(team, agent, own_workspace):
    stranger = own_workspace.key("owner")
    project_id = str(team.project.id)

    assert [one["id"] for one in stranger.all("/projects")] == [str(own_workspace.project.id)]
    stranger.patch(f"/projects/{project_id}", {"name": "mine"}, expect=404)
    stranger.post("/keys", {"project_id": project_id}, expect=404)
    stranger.get("/keys", project_id=project_id, expect=404)
    stranger.delete(f"/keys/{agent.actor.key_id}", expect=404)
