"""Assembles what is recalled into text for a prompt."""
