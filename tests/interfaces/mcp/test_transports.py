import asyncio
import json
import os
import subprocess
from uuid import uuid4

import pytest
from mcp import MCPError

from tests.interfaces.mcp.hosts import called, over_http, over_stdio
from tests.live import KEEPWELL, PATIENCE, free_port
from tests.serving import serving

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": "first", "method": "initialize", "params": HELLO})


def pointed_at(port, key):
    return {**os.environ, "KEEPWELL_URL": f"http://127.0.0.1:{port}", "KEEPWELL_API_KEY": key, "NO_PROXY": "127.0.0.1"}


def bridged(env, *lines, command=KEEPWELL):
    done = subprocess.run(
        [*command, "mcp"], env=env, input="\n".join(lines), capture_output=True, text=True, timeout=PATIENCE
    )
    return done, [json.loads(line) for line in done.stdout.splitlines()]


def test_two_workspaces_call_in_parallel_over_both_transports_and_both_eras(live):
    keys = {name: live.make_key(name, uuid4().hex) for name in ("default", uuid4().hex)}
    secret_word = uuid4().hex

    async def work(connecting, workspace, label):
        async with connecting as client:
            texts = [f"Parcel {label}{number} of {workspace} is {secret_word}." for number in range(4)]
            stored = await asyncio.gather(*(called(client, "remember", text=text) for text in texts))
            found = await asyncio.gather(*(called(client, "recall", query="parcel", limit=50) for _ in range(4)))
            assert (await client.call_tool("remember", {"text": secret_word, "origin": secret_word})).is_error
            assert (await client.read_resource("keepwell://brief")).contents
        for recalled in found:
            assert {one["id"] for one in stored} <= {one["id"] for one in recalled["results"]}
            assert all(workspace in one["text"] for one in recalled["results"])

    async def together():
        jobs = []
        for (workspace, key), mode in zip(keys.items(), ("auto", "legacy"), strict=True):
            env = {**live.env, "KEEPWELL_API_KEY": key}
            jobs.append(work(over_http(key, live.url, mode=mode, user_id="zoë"), workspace, "h"))
            jobs.append(work(over_stdio(env, "--user-id", "zoë", mode=mode), workspace, "s"))
        await asyncio.gather(*jobs)

    asyncio.run(together())
    for key in keys.values():
        assert len(live.call("GET", "/v1/memories?user_id=zo%C3%AB", key=key).json["results"]) == 8
        assert key not in live.output
    assert secret_word not in live.output


def test_the_bridge_outlives_the_server(agent):
    port = free_port()

    async def through_a_restart():
        first = serving(port)
        first.__enter__()
        async with over_stdio(pointed_at(port, agent.secret)) as client:
            try:
                stored = await called(client, "remember", text="Likes tea.")
            finally:
                first.__exit__(None, None, None)
            with pytest.raises(MCPError, match="cannot be reached"):
                await client.call_tool("recall", {"query": "tea"})
            with serving(port):
                assert (await called(client, "recall", query="tea"))["results"][0]["id"] == stored["id"]

    asyncio.run(through_a_restart())


def test_the_bridge_answers_every_line_with_protocol_alone_and_loads_no_django(agent):
    port = free_port()
    huge = json.dumps({"jsonrpc": "2.0", "id": "huge", "method": "ping", "params": {"pad": "a" * 2**24}})
    notification = '{"jsonrpc": "2.0", "method": "notifications/initialized"}'
    traced = (KEEPWELL[0], "-X", "importtime", *KEEPWELL[1:])
    with serving(port):
        done, replies = bridged(pointed_at(port, agent.secret), INITIALIZE, notification, "", "{", huge, command=traced)
        refused, [refusal] = bridged(pointed_at(port, "kw_guess"), INITIALIZE)
    by_id = {reply["id"]: reply for reply in replies}
    assert (done.returncode, len(replies)) == (0, 3)
    assert by_id["first"]["result"]["serverInfo"]["name"] == "keepwell"
    assert by_id[None]["error"]["code"] == -32700
    assert "the limit is 16,777,216" in by_id["huge"]["error"]["message"]
    assert "httpx2" in done.stderr
    assert "django" not in done.stderr

    assert (refused.returncode, refusal["id"], refusal["error"]["message"]) == (1, "first", "This key is not known.")
    assert "This key is not known." in refused.stderr


def test_the_bridge_says_how_to_start_a_server_when_there_is_none(tmp_path):
    done, [reply] = bridged({**os.environ, "KEEPWELL_DATA_DIR": str(tmp_path)}, INITIALIZE)
    assert done.returncode == 1
    assert "start it with `keepwell up`" in reply["error"]["message"]
    assert reply["error"]["message"] in done.stderr
