"""The page that connects a first agent."""

import json
import subprocess
from uuid import uuid4

import httpx
import pytest

from keepwell.interfaces.dashboard.pages.connect.snippets import snippets
from tests.callers import Caller
from tests.interfaces.dashboard.visitors import Visitor, text_of
from tests.interfaces.mem0.library import new_sdk  # noqa: F401  (a fixture)


def test_a_new_key_is_shown_once_in_every_snippet_and_works(team, settings):
    settings.PUBLIC_URL = "https://memory.example.com"
    admin = Visitor(team, "admin")

    made = admin.send("connect_with_key", name="Helpdesk")

    secret = made.pre.text
    ways = [way.text for way in made.select("[data-way]")]
    assert [secret in way and "https://memory.example.com" in way for way in ways] == [True] * 4
    assert Caller(secret).actor.role == "agent"
    assert secret not in admin.open("connect").text
    assert not Visitor(team, "member").open("connect").select("main form")


def test_the_page_notices_the_first_write_and_then_the_next(team, agent):
    viewer = Visitor(team, "viewer")
    assert "Waiting for the first write" in text_of(viewer.open("connect"))
    viewer.open("latest_write", expect=204)

    first = agent.store("Prefers window seats.")["id"]

    assert viewer.open("latest_write").select_one("#latest a")["href"] == viewer.url("memory", first)
    viewer.open("latest_write", seen=first, expect=204)
    agent.store("Lives in Cork.")
    assert "Lives in Cork." in text_of(viewer.open("latest_write", seen=first))


@pytest.fixture
def ways(live):
    key = live.make_key("default", uuid4().hex)
    return {snippet.name: list(snippet.steps.values()) for snippet in snippets(live.url, key)}


def test_the_curl_snippets_store_a_memory_and_find_it(ways):
    stored, found = (json.loads(subprocess.check_output(["sh", "-c", command])) for command in ways["curl"])

    assert found["results"][0]["id"] == stored["id"]


@pytest.mark.parametrize(("way", "found"), [("python", "peanuts"), ("mem0", "Cork")])
def test_the_python_snippets_store_a_memory_and_find_it(ways, sdk, capsys, way, found):
    exec(ways[way][0], {})

    assert found in capsys.readouterr().out


def test_the_mcp_settings_let_a_host_remember(ways):
    server = json.loads(ways["mcp"][1])["mcpServers"]["keepwell"]
    call = {"name": "remember", "arguments": {"text": "Takes her coffee black."}}
    headers = server["headers"] | {"Accept": "application/json, text/event-stream"}

    reply = httpx.post(
        server["url"],
        headers=headers,
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        timeout=60,
    )

    assert reply.json()["result"]["structuredContent"]["outcome"] == "created"
