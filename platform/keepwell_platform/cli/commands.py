"""The commands of `keepwell`. Each is imported only when it runs, which keeps `--help` instant."""

# name: ("module:attribute", the line that `keepwell --help` shows)
COMMANDS: dict[str, tuple[str, str]] = {
    "up": ("keepwell_platform.cli.up:up", "Start the database, web server, worker and scheduler."),
    "remember": ("keepwell_platform.cli.shell.memories:remember", "Store a memory."),
    "recall": ("keepwell_platform.cli.shell.memories:recall", "Search memories and documents."),
    "history": ("keepwell_platform.cli.shell.memories:history", "Show how a memory has changed."),
    "forget": ("keepwell_platform.cli.shell.memories:forget", "Delete memories."),
    "ingest": ("keepwell_platform.cli.shell.ingest:ingest", "Upload documents and transcripts."),
    "stats": ("keepwell_platform.cli.shell.stats:stats", "Count what the project holds."),
    "doctor": ("keepwell_platform.cli.shell.doctor:doctor", "Check the set-up, and say what to mend."),
    "mcp": ("keepwell_platform.cli.bridge:mcp", "Serve MCP on standard input and output."),
    "keys": ("keepwell_platform.cli.keys:keys", "Create, list and revoke API keys."),
    "policy": ("keepwell_platform.cli.policy:policy", "Show, try and apply policy rules."),
    "eval": ("keepwell_platform.cli.evaluate:evaluate", "Measure recall and speed."),
    "erase": (
        "keepwell_platform.cli.erasure:erase",
        "Remove a user, an agent, a run, a project or a workspace for good.",
    ),
    "erasures": ("keepwell_platform.cli.erasure:erasures", "List erasures, check a receipt, or apply them again."),
    "undo": ("keepwell_platform.cli.undo:undo", "Take back what one source wrote."),
    "undelete": ("keepwell_platform.cli.undo:undelete", "Restore a deleted memory."),
    "export": ("keepwell_platform.cli.transfer:export", "Write a project or a user to an archive, or to CSV."),
    "import": ("keepwell_platform.cli.transfer:import_file", "Load an archive, or memories from CSV or JSON."),
    "snapshots": ("keepwell_platform.cli.snapshots:snapshots", "Take, branch, compare and restore snapshots."),
    "reembed": ("keepwell_platform.cli.store:reembed", "Move to another embedding model, while search keeps working."),
    "compact": ("keepwell_platform.cli.store:compact", "Drop projections that nothing reads."),
    "verify": ("keepwell_platform.cli.store:verify", "Check the ledger's hash chain."),
    "reindex": ("keepwell_platform.cli.store:reindex", "Rebuild every projection from the ledger and the sources."),
}
