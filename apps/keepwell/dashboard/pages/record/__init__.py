"""The project record."""
