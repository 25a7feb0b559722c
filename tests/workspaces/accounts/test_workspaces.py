"""Making a workspace, and the first sign-in."""

import re
from uuid import uuid4

import httpx2
import pytest
from django.db import DatabaseError, connection

from keepwell.core.errors import Conflict
from keepwell.core.sql import sql
from keepwell.workspaces.accounts import invitations, members, workspaces
from keepwell.workspaces.accounts.models import Invitation
from keepwell.workspaces.tenants.models import Workspace
from keepwell_platform import services
from tests.callers import Team, in_parallel
from tests.workspaces.accounts.browsing import Browser, join, new_address, new_person

NEW = "/accounts/workspaces/new/"


def schemas():
    return {name for (name,) in sql("SELECT nspname::text FROM pg_namespace WHERE starts_with(nspname, 'ws_')").fetch()}


def test_parallel_sign_ups_get_whole_workspaces_and_one_gets_a_contested_name():
    contested = uuid4().hex
    other = uuid4().hex
    before = schemas()
    persons = [new_person() for _ in range(3)]
    browsers = [Browser().as_(person) for person in persons]

    replies = in_parallel(
        lambda pair: pair[0].submit(NEW, name=pair[1]),
        zip(browsers, [contested, contested.upper(), other], strict=True),
    )

    assert sorted("is taken" in reply.text for reply in replies) == [False, False, True]
    assert len(schemas() - before) == 2
    keys = {name: Team(name).key("owner") for name in (contested, other)}
    for key in keys.values():
        key.store("Ada likes tea.")
    membership = persons[2].memberships.get()
    assert (membership.role, membership.workspace.project_set.filter(name="default").count()) == ("owner", 1)

    invitation, _ = invitations.invite(members.actor_in(membership), new_address(), "member")
    keys[other].delete("/workspace", confirm=other)
    assert not persons[2].memberships.exists()
    assert not Invitation.objects.filter(id=invitation.id).exists()


def test_a_crash_halfway_leaves_nothing_and_frees_the_name():
    person = new_person()
    name = uuid4().hex
    before = schemas()
    tables = []

    def die_at_the_fifth_table(execute, statement, *rest):
        if statement.startswith("CREATE TABLE") and len(tables.append(statement) or tables) == 5:
            with services.connect() as other:
                other.execute("SELECT pg_terminate_backend(%s, 5000)", [connection.connection.info.backend_pid])
        return execute(statement, *rest)

    with pytest.raises(DatabaseError), connection.execute_wrapper(die_at_the_fifth_table):
        workspaces.create(person, name)
    connection.close()

    assert len(tables) == 5
    assert (schemas(), Workspace.objects.filter(name=name).exists()) == (before, False)
    assert workspaces.create(person, name).memberships.get().person == person


def test_a_refused_workspace_says_why(crew, settings):
    person = join(crew, "owner").person
    browser = Browser().as_(person)

    assert "is taken" in browser.submit(NEW, name="Default").text
    assert "The name must be" in browser.submit(NEW, name="<b>").text
    assert Browser().get(NEW).url.startswith("/accounts/login/")
    settings.WORKSPACES_PER_PERSON = 1
    with pytest.raises(Conflict, match="at most 1"):
        workspaces.create(person, "another")


def test_keepwell_up_prints_a_link_that_signs_in_the_local_owner(live):
    [link] = re.findall(rf"{live.url}/accounts/link/\w+/", live.output)

    with httpx2.Client(trust_env=False) as browser:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(link).text)[1]
        assert browser.post(link, data={"csrfmiddlewaretoken": token}).headers["location"] == "/"
        assert "owner@localhost" in browser.get(f"{live.url}/accounts/email/").text
    assert live.run("accounts", "link", "owner@localhost").stdout.startswith(f"{live.url}/accounts/link/")
