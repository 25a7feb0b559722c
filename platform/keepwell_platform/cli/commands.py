"""The commands of `keepwell`. Each is imported only when it runs, which keeps `--help` instant."""

# section: {name: ("module:attribute", the line that `keepwell --help` shows)}
SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Run a server": {
        "up": ("keepwell_platform.cli.up:up", "Start the database, web server, worker and scheduler."),
        "demo": ("keepwell_platform.cli.demo:demo", "Fill a project with a small invented story."),
        "doctor": ("keepwell_platform.cli.shell.doctor:doctor", "Check the set-up, and say what to mend."),
        "keys": ("keepwell_platform.cli.keys:keys", "Create, list and revoke API keys."),
        "mcp": ("keepwell_platform.cli.mcp_bridge:mcp", "Serve MCP on standard input and output."),
    },
    "Deploy": {
        "migrate": ("keepwell_platform.cli.deployment:migrate", "Bring an outside database up to this release."),
        "web": ("keepwell_platform.cli.deployment:web", "Run a web server alone."),
        "worker": ("keepwell_platform.cli.deployment:worker", "Run a worker alone."),
        "scheduler": ("keepwell_platform.cli.deployment:scheduler", "Run the scheduler alone."),
        "models": ("keepwell_platform.cli.models:models", "Fetch the models ahead of the first start."),
    },
    "Use memory": {
        "remember": ("keepwell_platform.cli.shell.memories:remember", "Store a memory."),
        "recall": ("keepwell_platform.cli.shell.recall:recall", "Search memories, documents and transcripts."),
        "ingest": ("keepwell_platform.cli.shell.ingest:ingest", "Upload documents and transcripts."),
        "history": ("keepwell_platform.cli.shell.memories:history", "Show how a memory has changed."),
        "forget": ("keepwell_platform.cli.shell.forget:forget", "Delete memories, documents and transcripts."),
        "stats": ("keepwell_platform.cli.shell.stats:stats", "Count what the project holds."),
    },
    "Govern": {
        "policy": ("keepwell_platform.cli.policy:policy", "Show, try and apply policy rules."),
        "undo": ("keepwell_platform.cli.undo:undo", "Take back what one source wrote."),
        "undelete": ("keepwell_platform.cli.undo:undelete", "Restore a deleted memory."),
        "erase": (
            "keepwell_platform.cli.erasure:erase",
            "Remove a user, an agent, a run, a project or a workspace for good.",
        ),
        "erasures": ("keepwell_platform.cli.erasure:erasures", "List erasures, check a receipt, or apply them again."),
    },
    "Move data": {
        "export": ("keepwell_platform.cli.transfer:export", "Write a project or a user to an archive, or to CSV."),
        "import": ("keepwell_platform.cli.transfer:import_file", "Load an archive, or memories from CSV or JSON."),
        "snapshots": ("keepwell_platform.cli.snapshots:snapshots", "Take, branch, compare and restore snapshots."),
    },
    "Host for others": {
        "accounts": ("keepwell_platform.cli.accounts:accounts", "Add and list accounts, and print a sign-in link."),
        "usage": ("keepwell_platform.cli.usage:usage", "Show a workspace's usage against its plan."),
        "billing": ("keepwell_platform.cli.billing:billing", "Set up Stripe, and reconcile usage with it."),
    },
    "Maintain": {
        "backup": ("keepwell_platform.cli.backup:backup", "Write the whole installation to one file."),
        "restore": ("keepwell_platform.cli.backup:restore", "Bring an installation back from a backup."),
        "verify": ("keepwell_platform.cli.maintenance:verify", "Check the ledger's hash chain."),
        "reindex": (
            "keepwell_platform.cli.maintenance:reindex",
            "Rebuild every projection from the ledger and the sources.",
        ),
        "reembed": (
            "keepwell_platform.cli.maintenance:reembed",
            "Move to another embedding model, while search keeps working.",
        ),
        "compact": ("keepwell_platform.cli.maintenance:compact", "Drop projections that nothing reads."),
        "eval": ("keepwell_platform.cli.evaluation:evaluate", "Measure recall and speed."),
    },
}
COMMANDS = {name: command for section in SECTIONS.values() for name, command in section.items()}
