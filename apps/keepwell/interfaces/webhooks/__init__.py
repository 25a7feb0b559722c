"""Tells a project's endpoints what happened."""
