"""Suites of cases: their files, running them, and what a run found."""
