"""Runs the writes of messages and documents, from storing them to making them searchable."""
