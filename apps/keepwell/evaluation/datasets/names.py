"""The public benchmarks. Light enough for `--help` to import."""

LOCOMO = "LoCoMo"
LONGMEMEVAL = "LongMemEval"
