"""Runs a write of messages from storing them to making them searchable."""
