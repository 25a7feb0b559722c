"""Code to copy, which stores a first memory on this server."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Snippet:
    name: str
    label: str
    steps: dict[str, str]
    """Maps each instruction to its code."""


def snippets(address: str, key: str) -> list[Snippet]:
    return [build(address, key) for build in (_curl, _python, _mcp, _mem0)]


def _curl(address: str, key: str) -> Snippet:
    def post(path: str, **body: str) -> str:
        return f"curl '{address}/v1/{path}' \\\n  -H 'Authorization: Bearer {key}' \\\n  -d '{json.dumps(body)}'"

    steps = {
        "Store a memory": post("memories", user_id="ada", text="Prefers window seats."),
        "Find it again": post("search", user_id="ada", query="Where does she like to sit?"),
    }
    return Snippet("curl", "curl", steps)


def _python(address: str, key: str) -> Snippet:
    code = f"""\
from keepwell.client import Keepwell

keepwell = Keepwell(
    url="{address}",
    api_key="{key}",
)
keepwell.memories.add("Is allergic to peanuts.", user_id="ada")
for result in keepwell.search("What can she not eat?", user_id="ada").results:
    print(result.score, result.text)"""
    return Snippet("python", "Python", {"Run this where the keepwell package is installed": code})


def _mcp(address: str, key: str) -> Snippet:
    headers = {"Authorization": f"Bearer {key}", "X-Keepwell-User-Id": "ada"}
    options = "".join(f" \\\n  --header '{name}: {value}'" for name, value in headers.items())
    servers = {"mcpServers": {"keepwell": {"url": f"{address}/mcp", "headers": headers}}}
    steps = {
        "In Claude Code": f"claude mcp add --transport http keepwell '{address}/mcp'{options}",
        "Or in Cursor, as .cursor/mcp.json": json.dumps(servers, indent=2),
        "Then tell your assistant": "Remember that I take my coffee black.",
    }
    return Snippet("mcp", "MCP", steps)


def _mem0(address: str, key: str) -> Snippet:
    code = f"""\
import os

os.environ["MEM0_TELEMETRY"] = "false"  # or the client reports to its maker

from mem0 import MemoryClient

client = MemoryClient(
    host="{address}/mem0",
    api_key="{key}",
)
client.add("Lives in Cork.", user_id="ada", infer=False)
print(client.search("Where does she live?", filters={{"user_id": "ada"}}))"""
    return Snippet("mem0", "Mem0", {"Keep Mem0's own client, and change its key and host": code})
