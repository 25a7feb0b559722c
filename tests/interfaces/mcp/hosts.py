"""Plays a host application, with the SDK's own client."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from keepwell_platform.asgi import application
from tests.live import KEEPWELL, PATIENCE

IN_PROCESS = "http://localhost"


def http(key, url=IN_PROCESS, **ids):
    headers = {f"X-Keepwell-{name.replace('_', '-')}": value.encode() for name, value in ids.items()}
    return httpx2.AsyncClient(
        transport=httpx2.ASGITransport(application) if url == IN_PROCESS else None,
        headers={"Authorization": f"Bearer {key}", **headers},
        timeout=PATIENCE,
        trust_env=False,
    )


@asynccontextmanager
async def over_http(key, url=IN_PROCESS, *, mode="auto", **ids):
    async with (
        http(key, url, **ids) as sender,
        Client(streamable_http_client(f"{url}/mcp", http_client=sender), mode=mode) as client,
    ):
        yield client


def over_stdio(env, *options, mode="auto"):
    command, *arguments = KEEPWELL
    return Client(StdioServerParameters(command=command, args=[*arguments, "mcp", *options], env=env), mode=mode)


async def called(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


class Host:
    """Calls the server in this process, over a new connection each time."""

    def __init__(self, caller, **ids):
        self.key = caller.secret
        self.ids = ids

    def ask(self, question):
        async def connected():
            async with over_http(self.key, **self.ids) as client:
                return await question(client)

        return asyncio.run(connected())

    def call(self, tool, **arguments):
        return self.ask(lambda client: called(client, tool, **arguments))

    def refused(self, tool, **arguments):
        result = self.ask(lambda client: client.call_tool(tool, arguments))
        assert result.is_error, result.content
        return result.content[0].text

    def recalled(self, query):
        return [one["text"] for one in self.call("recall", query=query)["results"]]
