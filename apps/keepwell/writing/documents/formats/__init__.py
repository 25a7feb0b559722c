"""Turns a file into text. This runs in a process of its own, so nothing here uses Django or the database."""
