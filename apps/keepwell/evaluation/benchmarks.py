"""Constants of the public benchmarks. This module imports nothing, so that `--help` stays fast."""

LOCOMO = "LoCoMo"
LONGMEMEVAL = "LongMemEval"


SEARCHES: dict[str, dict[str, object]] = {
    "default": {"include": ["memories", "messages"]},
    "no_rerank": {"include": ["memories", "messages"], "rerank": False},
    "memories_only": {"include": ["memories"]},
}
