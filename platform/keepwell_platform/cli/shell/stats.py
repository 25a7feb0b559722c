"""`keepwell stats`."""

from typing import Any

import click

from keepwell_platform.cli.shell import output
from keepwell_platform.cli.shell.api_client import connect, describe, pop_scope_options, scope_options, whoami
from keepwell_platform.cli.shell.exits import ShellCommand


@click.command(cls=ShellCommand)
@scope_options
def stats(as_json: bool, **options: Any) -> None:
    """Count what the key may see of its project, or of one scope."""
    client = connect()
    named = pop_scope_options(options)
    identity = whoami(client)
    counts = client.request("GET", "/v1/stats", params=named)
    if as_json:
        output.print_json({"workspace": identity["workspace"], "project": identity["project"], **counts})
        return
    scope = describe(named if "shared" in named else identity["bound"] | named)
    place = f"Workspace {identity['workspace']}, project {identity['project']}"
    output.note(f"{place}, {scope}" if scope else place)
    memories = counts["memories"]
    operations = counts["operations"]
    rows = [
        (
            "memories",
            memories["active"] + memories["stale"],
            _breakdown(counts["kinds"] | {"stale": memories["stale"]}),
        ),
        ("held for review", memories["pending"], ""),
        ("superseded", memories["superseded"], ""),
        ("expired", memories["expired"], ""),
        ("users", counts["users"], ""),
        ("documents", counts["documents"], output.counted(counts["chunks"], "chunk")),
        ("conversations", counts["conversations"], output.counted(counts["messages"], "message")),
        ("open jobs", operations["pending"] + operations["running"], _breakdown({"running": operations["running"]})),
        ("failed jobs", operations["failed"], ""),
    ]
    output.table(["what", "count", "of which"], rows)


def _breakdown(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
