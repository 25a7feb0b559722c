"""Held writes and conflicts."""
