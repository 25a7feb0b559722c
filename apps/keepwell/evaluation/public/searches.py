"""The searches that each benchmark is measured with. Light enough for `--help` to import."""

SEARCHES: dict[str, dict[str, object]] = {
    "default": {"include": ["memories", "messages"]},
    "no_rerank": {"include": ["memories", "messages"], "rerank": False},
    "memories_only": {"include": ["memories"]},
}
