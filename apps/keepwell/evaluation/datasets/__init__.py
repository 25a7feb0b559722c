"""LoCoMo and LongMemEval as histories with questions, which the benchmarks and the fitting share."""
