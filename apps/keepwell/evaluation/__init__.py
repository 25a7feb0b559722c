"""Suites, benchmarks, and the fitting of what is learnt from data."""
