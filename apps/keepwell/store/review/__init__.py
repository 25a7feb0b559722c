"""The writes that policy holds for an admin."""
