"""The project's end users."""
