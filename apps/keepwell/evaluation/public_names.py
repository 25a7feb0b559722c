"""The public benchmarks, and the searches that each is measured with. Light enough for `--help` to import."""

LOCOMO, LONGMEMEVAL = "LoCoMo", "LongMemEval"

SEARCHES: dict[str, dict[str, object]] = {
    "default": {"include": ["memories", "messages"]},
    "no_rerank": {"include": ["memories", "messages"], "rerank": False},
    "memories_only": {"include": ["memories"]},
}
