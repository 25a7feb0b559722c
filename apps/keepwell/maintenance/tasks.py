"""What the worker does for this app."""

from keepwell.maintenance import compaction, moving, reindex

__all__ = ["compaction", "moving", "reindex"]
