"""Finds the dates that a text speaks of."""
