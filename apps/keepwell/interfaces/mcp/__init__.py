"""The Model Context Protocol interface."""
