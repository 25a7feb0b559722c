"""Evaluation suites, public benchmarks, and the fitting of the rescoring's weights."""
