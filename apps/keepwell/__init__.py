"""Keepwell: memory for AI agents."""
