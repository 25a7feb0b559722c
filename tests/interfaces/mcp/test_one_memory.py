import asyncio
from contextlib import closing

from tests.interfaces.mcp.hosts import called, over_stdio
from tests.interfaces.mem0.library import new_sdk  # noqa: F401  (a fixture)

FACT = "The customer requires all inference to remain in Canada."
QUESTION = "Where may customer data be processed?"


def test_what_the_shell_remembers_is_found_by_the_shell_over_mcp_and_by_mem0s_client(live, sdk):
    assert live.run("remember", FACT).returncode == 0
    assert FACT in " ".join(live.run("recall", QUESTION, env={"COLUMNS": "200"}).stdout.split())

    async def over_mcp():
        async with over_stdio(live.env) as client:
            return await called(client, "recall", query=QUESTION)

    [memory_id] = [one["id"] for one in asyncio.run(over_mcp())["results"] if one["text"] == FACT]

    client = sdk.MemoryClient(api_key=live.first_key, host=f"{live.url}/mem0")
    with closing(client.client):
        found = client.search(QUESTION, filters={"user_id": "default"})["results"]
    assert (memory_id, FACT) in [(one["id"], one["memory"]) for one in found]
