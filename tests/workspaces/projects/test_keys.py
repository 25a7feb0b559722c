"""Keys, from the command line."""

import json
import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from keepwell.workspaces.projects.models import Key
from tests.callers import Caller
from tests.commands import keepwell


@pytest.fixture
def place(database):
    return ("--workspace", "acme", "--project", uuid4().hex)


def test_a_key_is_printed_alone_kept_hashed_and_revoked_at_once(place):
    printed = keepwell("keys", "create", *place, "--create", "--role", "admin")
    caller = Caller(printed.strip())

    assert re.fullmatch(r"kw_\w+\n", printed)
    assert caller.secret not in str(list(Key.objects.values())) + keepwell("keys", "list")
    assert json.loads(keepwell("keys", "list", *place, "--json"))[0]["last_used_at"] is None
    caller.store("Works.")
    [listed] = json.loads(keepwell("keys", "list", *place, "--json"))
    assert (listed["role"], listed["status"], bool(listed["last_used_at"])) == ("admin", "active", True)

    other = Caller(keepwell("keys", "create", *place, "--role", "admin").strip())
    keepwell("keys", "revoke", listed["prefix"])

    assert caller.get("/memories", expect=401)["code"] == "revoked_key"
    assert [event["event"] for event in other.all("/audit") if event["subject_id"] == listed["id"]] == [
        "key.revoked",
        "key.created",
    ]


def test_a_key_stops_working_when_it_expires(place):
    caller = Caller(
        keepwell("keys", "create", *place, "--create", "--expires-at", "2999-01-01", "--user-id", "u1").strip()
    )
    assert caller.post("/memories", {"text": "Works."})["user_id"] == "u1"

    Key.objects.filter(id=caller.actor.key_id).update(expires_at=timezone.now() - timedelta(seconds=1))

    assert caller.get("/memories", expect=401)["code"] == "expired_key"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "--create"),
        (("--create", "--expires-at", "2001-01-01"), "past"),
        (("--create", "--user-id", ""), "user_id"),
    ],
)
def test_a_key_that_cannot_be_made_gets_one_sentence(place, options, cause):
    [line] = keepwell("keys", "create", *place, *options, expect=1).splitlines()

    assert cause in line
