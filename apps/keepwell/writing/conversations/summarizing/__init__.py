"""Sums up a conversation's older turns, by rules or with an LLM."""
