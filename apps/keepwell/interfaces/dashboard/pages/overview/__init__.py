"""A project's first page."""
