"""Archives and snapshots."""
