"""The public benchmarks. Light enough for `--help` to import."""

LOCOMO, LONGMEMEVAL = "LoCoMo", "LongMemEval"
