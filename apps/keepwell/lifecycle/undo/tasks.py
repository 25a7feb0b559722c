"""What the worker does for this app."""

from keepwell.lifecycle.undo import undoing  # noqa: F401  (registers its handler)
