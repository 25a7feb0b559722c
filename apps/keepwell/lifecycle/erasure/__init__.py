"""Removes a user, a project or a workspace from every store, for good."""
