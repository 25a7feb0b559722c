import asyncio
import json

import httpx2
import pytest

from keepwell.core import limits
from keepwell.workspaces.projects.keys import revoke_key
from keepwell_platform.asgi import application
from tests.interfaces.mcp.hosts import IN_PROCESS, Host

LIST = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).encode()
USER = "X-Keepwell-User-Id"


def send(key, *headers, method="POST", path="/mcp", body=LIST):
    usual = [("Content-Type", "application/json"), ("Accept", "application/json, text/event-stream")]
    usual += [("Authorization", f"Bearer {key}")] if key else []

    async def once():
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(application), trust_env=False) as client:
            return await client.request(method, IN_PROCESS + path, content=body, headers=[*usual, *headers])

    return asyncio.run(once())


def refusal(response):
    return response.status_code, response.json()["error"]["message"]


def test_no_tool_is_listed_without_a_good_key(agent):
    assert len(send(agent.secret).json()["result"]["tools"]) == 13
    revoke_key(agent.secret)
    for key, cause in [(None, "Send a key"), ("kw_guess", "not known"), (agent.secret, "revoked")]:
        response = send(key)
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert cause in refusal(response)[1]


def test_hosts_and_origins_follow_the_allowed_hosts(agent, settings):
    settings.ALLOWED_HOSTS = ["localhost", ".example.com"]
    for header, status in [
        (("Host", "memory.example.com:8443"), 200),
        (("Host", "example.org"), 400),
        (("Origin", "http://localhost:6274"), 200),
        (("Origin", "https://localhost.example.org"), 403),
        (("Origin", "null"), 403),
    ]:
        assert send(agent.secret, header).status_code == status, header
    settings.ALLOWED_HOSTS = ["*"]
    assert send(agent.secret, ("Origin", "https://example.org")).status_code == 403


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ([(USER, "")], "must have 1 to 256"),
        ([(USER, "a" * 257)], "must have 1 to 256"),
        ([(USER, "ana"), (USER, "bo")], "more than once"),
        ([(USER, "zoë".encode("latin-1"))], "must be UTF-8"),
        ([(USER, "=?base64?AA==?=")], "U+0000"),
        ([("X-Keepwell-User", "ana")], "X-Keepwell-User is not a known header"),
    ],
)
def test_a_doubtful_id_is_refused_and_never_taken_for_the_default_user(agent, headers, cause):
    status, message = refusal(send(agent.secret, *headers))
    assert status == 400
    assert cause in message


def test_an_id_is_the_same_as_utf8_in_base64_and_over_rest(agent):
    Host(agent, user_id="zoë 李%40").call("remember", text="Likes tea.")
    assert Host(agent, user_id="=?base64?em/DqyDmnY4lNDA=?=").recalled("tea") == ["Likes tea."]
    assert len(agent.memories(user_id="zoë 李%40")) == 1


def test_a_header_may_narrow_a_bound_key_but_not_contradict_it(team, agent):
    bound = team.key(user_id="ana")
    assert refusal(send(bound.secret, (USER, "bo"))) == (403, "This key is bound to another user_id.")
    Host(bound).call("remember", text="Likes tea.")
    Host(bound, user_id="ana", agent_id="chef").call("remember", text="Likes soup.")
    assert [(one["user_id"], one["agent_id"]) for one in agent.memories()] == [("ana", "chef"), ("ana", None)]


def test_a_request_that_cannot_be_served_is_told_why(agent):
    async def endless():
        while True:
            yield b" " * 2**20

    for options, status, cause in [
        ({"path": "/mcp?user_id=ana"}, 400, USER),
        ({"body": b" " * (limits.REQUEST_BYTES + 1)}, 413, "the limit is 16,777,216"),
        ({"body": endless()}, 413, "the limit is 16,777,216"),
        ({"body": b"{"}, 400, "not valid JSON"),
        ({"body": rb'{"params": {"text": "\ud83d"}}'}, 400, "params.text: contains a lone surrogate"),
        ({"method": "GET", "body": b""}, 405, "Method Not Allowed"),
    ]:
        found, message = refusal(send(agent.secret, **options))
        assert (found, cause in message) == (status, True), message
