"""The commands of `keepwell`. Each is imported only when it runs, which keeps `--help` instant."""

# name: ("module:attribute", the line that `keepwell --help` shows)
COMMANDS: dict[str, tuple[str, str]] = {
    "up": ("keepwell_platform.cli.up:up", "Start the database, web server, worker and scheduler."),
    "keys": ("keepwell_platform.cli.keys:keys", "Create, list and revoke API keys."),
    "policy": ("keepwell_platform.cli.policy:policy", "Show, try and apply policy rules."),
    "eval": ("keepwell_platform.cli.evaluate:evaluate", "Measure recall and speed."),
    "reembed": ("keepwell_platform.cli.store:reembed", "Embed everything again with the configured model."),
    "verify": ("keepwell_platform.cli.store:verify", "Check the ledger's hash chain."),
    "rebuild": ("keepwell_platform.cli.store:rebuild", "Rebuild current memories and their indexes from the ledger."),
}
