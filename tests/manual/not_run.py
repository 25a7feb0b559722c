"""The examples that test_examples.py does not run, by reason. Their `keepwell` commands are still parsed."""

NOT_RUN = {
    "Starts a server": ["keepwell up", "make up"],
    "Sets up a server, before its start": [
        "export KEEPWELL_BROKER_URL",
        "export KEEPWELL_DATABASE_URL",
        "export KEEPWELL_EMBEDDING_",
    ],
    "Needs an outside database, Docker, Kubernetes or systemd": ["deploy: "],
    "Covers the whole installation; tests/lifecycle/backup has a round trip": ["keepwell backup", "keepwell restore"],
    "Needs an LLM": ["export KEEPWELL_LLM_", "llama-server"],
    "Needs another embedding model": ["keepwell reembed"],
    "Needs Stripe": ["keepwell billing"],
    "Needs Claude Code": ["claude mcp add"],
    "Needs a public data file": [f"keepwell eval {name}" for name in ("locomo", "longmemeval", "fit", "learning")],
    "Takes minutes": ["keepwell eval scale", "keepwell eval run --builtin"],
    "Works on the checkout": ["contributing: ", "proofs: ", "make test", ".venv/bin/python manage.py dbshell"],
    "Is run by tests/client and tests/evaluation/demo": ["langgraph: ", "python: import os", "keepwell demo"],
    "Is text for a prompt": ["<keepwell_context>", "conversations: - done ("],
}
NAMES = [name for names in NOT_RUN.values() for name in names]


def is_run(example):
    return not any(map(example.is_named, NAMES))
