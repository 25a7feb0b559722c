import asyncio
import json
import subprocess
import sys

from tests.live import PATIENCE
from tests.mcp_.hosts import called, over_stdio

FACT = "The customer requires all inference to remain in Canada."
QUESTION = "Where may customer data be processed?"
# In a process of its own, since the library reads its settings on import.
MEM0 = """
import json, sys
from mem0 import MemoryClient
key, host, query = sys.argv[1:]
print(json.dumps(MemoryClient(api_key=key, host=host).search(query, filters={"user_id": "default"})))
"""


def test_what_the_shell_remembers_is_found_by_the_shell_over_mcp_and_by_mem0s_client(live, tmp_path):
    assert live.run("remember", FACT).returncode == 0
    assert FACT in " ".join(live.run("recall", QUESTION, env={"COLUMNS": "200"}).stdout.split())

    async def over_mcp():
        async with over_stdio(live.env) as client:
            return await called(client, "recall", query=QUESTION)

    [memory_id] = [one["id"] for one in asyncio.run(over_mcp())["results"] if one["text"] == FACT]

    done = subprocess.run(
        [sys.executable, "-c", MEM0, live.first_key, f"{live.url}/mem0", QUESTION],
        env={**live.env, "MEM0_TELEMETRY": "false", "MEM0_DIR": str(tmp_path), "NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    assert (memory_id, FACT) in [(one["id"], one["memory"]) for one in json.loads(done.stdout)["results"]]
