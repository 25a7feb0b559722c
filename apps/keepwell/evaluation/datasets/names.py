"""Constants of the public benchmarks. This module imports nothing, so that `--help` stays fast."""

LOCOMO = "LoCoMo"
LONGMEMEVAL = "LongMemEval"
