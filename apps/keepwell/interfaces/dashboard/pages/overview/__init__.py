"""The overview, which is a project's first page."""
