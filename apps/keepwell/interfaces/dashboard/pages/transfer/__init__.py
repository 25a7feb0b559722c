"""Snapshots, exports and imports."""
