"""Benchmarks, and the fitting of what is learnt from data."""
