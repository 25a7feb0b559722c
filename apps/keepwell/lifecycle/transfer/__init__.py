"""Exports and imports a project as an archive, and takes, compares, branches and restores snapshots."""
